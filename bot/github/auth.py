"""Which credential to use for which repository."""

import threading
import time
from dataclasses import dataclass
from datetime import datetime

from github import Auth
from pydantic import SecretStr

from bot.base.errors import BotError, Refused
from bot.github.client import Client, Credential, expected_shape, route
from bot.github.etags import Answers
from bot.github.limits import Limits
from bot.github.transport import Transport
from bot.project.config.environment import Settings

# Long enough for a fetch that starts just before a token ends.
_RENEW_EARLY_SECONDS = 600


@dataclass(frozen=True)
class _Fixed:
    secret: SecretStr | None

    def auth(self) -> Auth.Token | None:
        return Auth.Token(self.secret.get_secret_value()) if self.secret else None

    def renew(self) -> bool:
        return False


class _App:
    def __init__(self, settings: Settings) -> None:
        path = settings.github_app_private_key_file
        assert path
        assert settings.github_app_id
        try:
            self._signer = Auth.AppAuth(settings.github_app_id.strip(), path.read_text(encoding="utf-8-sig"))
            self.auth()
        except OSError as error:
            # Not the value: people put the key itself there.
            raise BotError(f"GITHUB_APP_PRIVATE_KEY_FILE cannot be read: {error.strerror}") from None
        except Exception:
            raise BotError(f"GITHUB_APP_PRIVATE_KEY_FILE: {path} is not an RSA private key in PEM form") from None

    def auth(self) -> Auth.AppAuthToken:
        return Auth.AppAuthToken(self._signer.create_jwt())

    def renew(self) -> bool:
        return False


class _Installation:
    def __init__(self, app: Client, repository: str) -> None:
        self._app = app
        self._repository = repository
        self._lock = threading.Lock()
        self._token = ""
        self._expires = 0.0

    def auth(self) -> Auth.Token:
        with self._lock:
            if time.time() > self._expires - _RENEW_EARLY_SECONDS:
                self._mint()
            return Auth.Token(self._token)

    def renew(self) -> bool:
        self._expires = 0
        return True

    def _mint(self) -> None:
        try:
            installation = self._app.get(route(self._repository, "installation"))
        except Refused as error:
            raise Refused(f"the GitHub App is not installed on {self._repository}", error.status) from None
        with expected_shape():
            minted = self._app.request("POST", f"/app/installations/{int(installation['id'])}/access_tokens").data
            self._token = minted["token"]
            self._expires = datetime.fromisoformat(minted["expires_at"]).timestamp()


class GitHub:
    """The clients of one process. They may be used from any thread."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._transport = Transport()
        self._lock = threading.RLock()
        self._installations: dict[str, _Installation] = {}
        self.limits: dict[str, Limits] = {}
        self._answers: dict[str, Answers] = {}
        self.app = self._client("app", _App(settings)) if settings.github_app_id else None
        # The bot's own login, once a read has shown it.
        self.login: str | None = None

    def credential_name(self, fork: str) -> str:
        """An App has one installation, and one quota, for each account."""
        return f"installation:{fork.partition('/')[0]}" if self.app else "token"

    def client(self, fork: str) -> Client:
        if not self.app:
            return self._client("token", _Fixed(self.settings.github_token))
        with self._lock:
            installation = self._installations.setdefault(fork, _Installation(self.app, fork))
        return self._client(self.credential_name(fork), installation)

    def upstream_client(self, fork: str | None) -> Client:
        if token := self.settings.backport_bot_upstream_token:
            return self._client("upstream", _Fixed(token))
        return self.client(fork or "") if fork or not self.app else self.anonymous()

    def anonymous(self) -> Client:
        return self._client("anonymous", _Fixed(None))

    def limits_of(self, name: str) -> Limits:
        with self._lock:
            return self.limits.setdefault(name, Limits())

    def _client(self, name: str, credential: Credential) -> Client:
        with self._lock:
            answers = self._answers.setdefault(name, Answers())
        return Client(self.settings, self._transport, credential, self.limits_of(name), answers)
