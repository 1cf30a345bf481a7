"""Taking a delivery: verify it, store its jobs, and only then answer."""

import hashlib
import hmac
import json
import logging
import uuid
from urllib.parse import parse_qs

from flask import Blueprint, Response, request

from bot.base import logs
from bot.base.errors import BotError
from bot.server.jobs.events import jobs_for
from bot.server.jobs.pushes import note_push
from bot.server.jobs.repository_jobs import note_ticks
from bot.server.jobs.service import Service
from bot.server.jobs.visibility import closed_by, hide

log = logging.getLogger(__name__)

# GitHub sends nothing larger.
LARGEST_BODY = 25 * 1024 * 1024


def webhook(service: Service, secret: bytes) -> Blueprint:
    routes = Blueprint("webhook", __name__)

    def answer(status: int, result: str, message: str) -> Response:
        service.metrics.deliveries.labels(result).inc()
        if status >= 400:
            log.warning("answered %d: %s", status, message)
        return Response(f"{message}\n", status, mimetype="text/plain")

    @routes.post("/hook")
    def hook() -> Response:
        delivery = request.headers.get("X-GitHub-Delivery", "")[:64] or uuid.uuid4().hex
        with logs.context(delivery=delivery):
            # A chunked body has no stated length, so read one byte more than is allowed.
            body = b"" if (request.content_length or 0) > LARGEST_BODY else _read(LARGEST_BODY + 1)
            if max(len(body), request.content_length or 0) > LARGEST_BODY:
                return answer(413, "refused", "the body is over 25 MB")
            if not _is_signed(body, secret):
                return answer(401, "refused", "X-Hub-Signature-256 is missing or does not match the webhook's secret")
            try:
                event = request.headers.get("X-GitHub-Event", "")
                payload = _payload(body)
                config = service.config.current
                jobs = jobs_for(event, payload, config, service.runtime.github.login, delivery)
            except BotError as error:
                return answer(400, "refused", str(error))
            try:
                with service.queue.intake.storing():
                    for repository in closed_by(event, payload, config.repositories):
                        hide(service.store, repository)
                    for job in jobs:
                        note_push(service.store, job)
                        note_ticks(service.store, job)
                        service.queue.receive(job)
            except Exception as error:
                log.error("could not store the job: %s", getattr(error, "orig", error))
                return answer(503, "failed", "the job could not be stored; deliver it again")
            return answer(202, "stored", "stored") if jobs else answer(200, "ignored", "nothing to do")

    return routes


def _read(most: int) -> bytes:
    body = bytearray()
    while len(body) < most and (chunk := request.stream.read(min(most - len(body), 1 << 20))):
        body += chunk
    return bytes(body)


def _is_signed(body: bytes, secret: bytes) -> bool:
    expected = f"sha256={hmac.new(secret, body, hashlib.sha256).hexdigest()}"
    given = request.headers.get("X-Hub-Signature-256", "")
    return hmac.compare_digest(expected.encode(), given.encode(errors="replace"))


def _payload(body: bytes) -> object:
    try:
        if request.mimetype == "application/x-www-form-urlencoded" and not body.lstrip().startswith(b"{"):
            return json.loads(parse_qs(body.decode(), max_num_fields=10)["payload"][0])
        return json.loads(body)
    except (ValueError, KeyError, RecursionError):
        raise BotError("the body is neither JSON nor a form with JSON in 'payload'") from None
