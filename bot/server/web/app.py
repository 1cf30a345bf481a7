"""The Flask application, and the routes that machines read."""

import logging

from flask import Flask, Response
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from sqlalchemy.exc import SQLAlchemyError

from bot.server.jobs.service import Service
from bot.server.web.pages import pages
from bot.server.web.webhook import webhook

log = logging.getLogger(__name__)


def create_app(service: Service) -> Flask:
    app = Flask(__name__, static_folder=None)
    secret = service.runtime.github.settings.github_webhook_secret
    assert secret
    app.register_blueprint(webhook(service, secret.get_secret_value().encode()))

    app.register_blueprint(pages(service))

    @app.get("/healthz")
    def healthz() -> Response:
        return _text("ok")

    @app.get("/readyz")
    def readyz() -> Response:
        if service.stopping:
            return _text("stopping", 503)
        service.store.ping()
        return _text("ready, on the previous configuration: the file is broken" if service.config.problem else "ready")

    @app.get("/metrics")
    def metrics() -> Response:
        service.metrics.queue_depth.set(service.queue.depth())
        service.metrics.parked.set(sum(failure.parked for failure in service.failures()))
        quotas = [
            item for limits in list(service.runtime.github.limits.values()) for item in list(limits.remaining.items())
        ]
        for resource, remaining in sorted(quotas, reverse=True):
            service.metrics.quota.labels(resource).set(remaining)
        return Response(generate_latest(service.metrics.registry), content_type=CONTENT_TYPE_LATEST)

    @app.errorhandler(SQLAlchemyError)
    def database_failed(error: SQLAlchemyError) -> Response:
        log.error("the database failed: %s", getattr(error, "orig", error))
        return _text("the database is not available", 503)

    return app


def _text(message: str, status: int = 200) -> Response:
    return Response(f"{message}\n", status, mimetype="text/plain")
