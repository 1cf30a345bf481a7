"""Prometheus metrics. None is labelled by repository: the route is open, and names can be private."""

import time

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from bot.server.jobs.job import Job
from bot.server.visit.reconcile import Outcome


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.deliveries = Counter(
            "backport_bot_deliveries",
            "Webhook deliveries, by what became of them.",
            ["result"],
            registry=registry,
        )
        self.verdicts = Counter(
            "backport_bot_verdicts",
            "Evaluations of pull requests, by verdict.",
            ["verdict"],
            registry=registry,
        )
        self.seconds_to_verdict = Histogram(
            "backport_bot_time_to_verdict_seconds",
            "From a delivery's arrival to the end of its job.",
            buckets=(0.25, 0.5, 1, 2, 5, 10, 30, 60, 300, 1800),
            registry=registry,
        )
        self.queue_depth = Gauge("backport_bot_queue_depth", "Jobs waiting or running.", registry=registry)
        self.parked = Gauge("backport_bot_parked_jobs", "Jobs that kept failing.", registry=registry)
        self.quota = Gauge(
            "backport_bot_github_quota_remaining",
            "Requests left this hour, for the credential that has fewest.",
            ["resource"],
            registry=registry,
        )

    def observe(self, job: Job, outcome: Outcome | None) -> None:
        if outcome and outcome.facts.report:
            self.verdicts.labels(outcome.facts.report.verdict.value).inc()
            if job.delivery:
                self.seconds_to_verdict.observe(time.time() - job.created)
