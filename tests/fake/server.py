"""The HTTP front of the fake: credentials, faults, git, and signed webhook deliveries."""

import base64
import gzip
import hashlib
import hmac
import http.client
import json
import os
import queue
import re
import secrets
import subprocess
import threading
import time
import traceback
import uuid
from contextlib import closing, suppress
from dataclasses import dataclass, field
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl

import jwt
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.fake import graph, rest
from tests.fake.state import Repo
from tests.repos import GIT_ENV

_GIT = re.compile(r"/[^/]+/[^/]+\.git/.*")


@cache
def _app_key():
    return rsa.generate_private_key(public_exponent=65537, key_size=2048)


def post_hook(port, secret, event, body, headers=None):
    signature = "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()
    usual = {"X-GitHub-Event": event, "X-GitHub-Delivery": str(uuid.uuid4()), "X-Hub-Signature-256": signature}
    with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=40)) as connection:
        connection.request("POST", "/hook", body, {"Content-Type": "application/json"} | usual | (headers or {}))
        return connection.getresponse().status


@dataclass
class Call:
    hub: "FakeGitHub"
    method: str
    path: str
    query: dict
    body: bytes
    user: str | None = None
    at: float = field(default_factory=time.monotonic)
    status: int = 0

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_git(self):
        return bool(_GIT.fullmatch(self.path))

    @property
    def is_write(self):
        if self.path.endswith("/graphql"):
            return self.json["query"].lstrip().startswith("mutation")
        return self.method != "GET" and not self.path.endswith(("git-upload-pack", "access_tokens"))


@dataclass
class Fault:
    """The pattern is searched in the method, the path and the body."""

    pattern: str
    status: int
    times: int
    after_effect: bool
    headers: dict
    message: str = "Injected fault"


class FakeGitHub:
    bot_logins = ("backport-robot", "backport-bot[bot]")

    def __init__(self, root):
        self.root, self.repos, self.lock = root, {}, threading.RLock()
        self.admins = {"admin"}
        self.writers, self.members, self.denied = {"maintainer"}, set(), set()
        self.app_permissions, self.app_events = {}, []
        self.token, self.secret = f"ghp_{secrets.token_hex(18)}", secrets.token_hex(16)
        self.minted, self.calls, self.faults, self.crashes, self.deliveries = [], [], [], [], []
        self.latency, self.offset, self.hook_port = 0.0, 0.0, None
        # Set to a function that picks a fault, or None, for each call.
        self.chaos = None
        self.check_query = lambda _query, _variables: None
        self.shows_reactions, self.quota_left = True, 4000
        self._outbox = queue.Queue()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        threading.Thread(target=self._send_deliveries, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._outbox.put(None)
        self._server.shutdown()
        self._server.server_close()

    @property
    def anonymous_env(self):
        return {"GITHUB_SERVER_URL": self.url}

    @property
    def env(self):
        return self.anonymous_env | {"GITHUB_WEBHOOK_SECRET": self.secret, "GITHUB_TOKEN": self.token}

    @property
    def app_env(self):
        key = self.root / "app.pem"
        form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL, serialization.NoEncryption()
        key.write_bytes(_app_key().private_bytes(*form))
        app = {"GITHUB_APP_ID": "42", "GITHUB_APP_PRIVATE_KEY_FILE": str(key)}
        return self.anonymous_env | {"GITHUB_WEBHOOK_SECRET": self.secret} | app

    @property
    def writes(self):
        return [call for call in self.calls if call.is_write]

    @property
    def api_calls(self):
        return [call for call in self.calls if not call.is_git]

    @property
    def charged_reads(self):
        """Those that count against the hourly quota."""
        return [call for call in self.api_calls if not call.is_write and call.status != 304]

    def now(self):
        return time.time() + self.offset

    def tick(self, seconds=2):
        """GitHub's times have whole seconds; this orders two things without a sleep."""
        self.offset += seconds

    def create(self, name, source=None, hooks=False):
        return Repo(self, name, source, hooks)

    def mint(self):
        self.minted.append(f"ghs_{secrets.token_hex(18)}")
        return self.minted[-1]

    def fail(self, pattern, status=502, times=10_000, after_effect=False, message="Injected fault", **headers):
        self.faults.append(Fault(pattern, status, times, after_effect, headers, message))

    def deliver(self, event, payload):
        self.deliveries.append((event, payload))
        if self.hook_port:
            self._outbox.put((self.hook_port, event, json.dumps(payload).encode()))

    def flush(self):
        self._outbox.join()

    def post_hook(self, port, event, body, headers=None):
        return post_hook(port, self.secret, event, body, headers)

    def _send_deliveries(self):
        while delivery := self._outbox.get():
            with suppress(OSError, http.client.HTTPException):  # GitHub tries once
                self.post_hook(*delivery)
            self._outbox.task_done()

    def answer(self, call, headers):
        time.sleep(self.latency)
        text = f"{call.method} {call.path} {'' if call.is_git else call.body.decode()}"
        with self.lock:
            fault = next((f for f in self.faults if f.times and re.search(f.pattern, text)), None)
            fault = fault or (self.chaos and self.chaos(call))
            if fault:
                fault.times -= 1
        reply = self._serve(call, headers) if not fault or fault.after_effect else None
        if fault:
            named = {name.replace("_", "-"): str(value) for name, value in fault.headers.items()}
            reply = fault.status, named, json.dumps({"message": fault.message}).encode()
        call.status = reply[0]
        self.calls.append(call)
        return reply

    def _serve(self, call, headers):
        try:
            call.user = self._identify(headers.get("Authorization"))
        except (KeyError, jwt.PyJWTError):
            return 401, {"WWW-Authenticate": "Basic"}, b'{"message": "Bad credentials"}'
        try:
            if call.is_git:
                return self._git(call, headers)
            with self.lock:
                if call.path != "/api/graphql":
                    status, data = rest.dispatch(call)
                elif call.user:
                    self.check_query(call.json["query"], call.json["variables"])
                    root = graph.Graph(self, call.user).root()
                    status, data = 200, graph.execute(root, call.json["query"], call.json["variables"])
                else:
                    status, data = 401, {"message": "This endpoint requires you to be authenticated."}
        except Exception:
            self.crashes.append(traceback.format_exc())
            return 500, {}, b"{}"
        body = b"" if data is None else json.dumps(data).encode()
        quota = {"Remaining": self.quota_left, "Limit": 5000, "Reset": int(time.time()) + 1800}
        fields = {f"X-RateLimit-{name}": str(value) for name, value in quota.items()}
        if (call.method, status) == ("GET", 200):
            fields["ETag"] = f'"{hashlib.sha256(body).hexdigest()}"'
            if headers.get("If-None-Match") == fields["ETag"]:
                return 304, fields, b""
        return status, fields, body

    def _identify(self, header):
        if not header:
            return None
        scheme, _, secret = header.partition(" ")
        if scheme == "Bearer" and secret.count(".") == 2:
            jwt.decode(secret, _app_key().public_key(), ["RS256"], options={"verify_iss": False})
            return "app"
        if scheme == "Basic":
            secret = base64.b64decode(secret).decode().partition(":")[2]
        return ({self.token: self.bot_logins[0]} | dict.fromkeys(self.minted, self.bot_logins[1]))[secret]

    def _git(self, call, headers):
        repo = self.repos.get(call.path[1:].partition(".git/")[0])
        pushing = "git-receive-pack" in (call.query.get("service"), call.path.rpartition("/")[2])
        if not call.user and (not repo or repo.private or pushing):
            return 401, {"WWW-Authenticate": "Basic"}, b""
        if not repo or (pushing and "Contents" in self.denied):
            return 403 if repo else 404, {}, b""
        cgi = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "PATH_INFO": call.path,
            "REQUEST_METHOD": call.method,
            "QUERY_STRING": "&".join(f"{name}={value}" for name, value in call.query.items()),
            "CONTENT_TYPE": headers.get("Content-Type", ""),
            "GIT_PROTOCOL": headers.get("Git-Protocol", ""),
        }
        output = subprocess.run(["git", "http-backend"], input=call.body, env=cgi | GIT_ENV, capture_output=True)
        if pushing and call.method == "POST":
            repo.follow_branches(call.user)
        head, _, body = output.stdout.partition(b"\r\n\r\n")
        fields = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(fields.pop("Status", "200")[:3]), fields, body


class _Server(ThreadingHTTPServer):
    request_queue_size = 256
    block_on_close = False

    def handle_error(self, request, client_address):
        """Tests kill their clients."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def _body(self):
        length = int(self.headers.get("Content-Length") or 0)
        body = self.rfile.read(length)
        if len(body) < length:
            raise ConnectionError("the client was killed while it was sending")
        while self.headers.get("Transfer-Encoding") == "chunked":
            size = int(self.rfile.readline(), 16)
            body += self.rfile.read(size + 2)[:size]
            if not size:
                break
        return gzip.decompress(body) if self.headers.get("Content-Encoding") == "gzip" else body

    def _handle(self):
        path, _, query = self.path.partition("?")
        hub = self.server.hub
        status, headers, body = hub.answer(
            Call(hub, self.command, path, dict(parse_qsl(query)), self._body()), self.headers
        )
        self.send_response(status)
        # Without a charset the client guesses one, and takes some JSON for Shift JIS.
        usual = {"Content-Type": "application/json; charset=utf-8"}
        for name, value in (usual | headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _handle
