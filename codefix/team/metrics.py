"""Prometheus metrics. Those of the whole deployment are read from the database, so any one server has them all."""

from collections.abc import Iterator

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from codefix.runs.database import Database

_STATUSES = ("queued", "running", "review", "passed", "partial", "failed", "cancelled", "error")
_GAUGES = {
    "codefix_workers": (
        "Workers that were heard from in the last ten seconds.",
        "SELECT count(*) FROM procrastinate_workers WHERE last_heartbeat > now() - interval '10 seconds'",
    ),
    "codefix_queue_wait_seconds": (
        "For how long the oldest queued run has waited.",
        "SELECT extract(epoch FROM now() - min(at)) FROM runs JOIN procrastinate_events ON job_id = ticket "
        "WHERE state = 'queued'",
    ),
    "codefix_rate_limit_seconds": (
        "For how much longer the provider's rate limit holds every worker back.",
        "SELECT extract(epoch FROM max(until) - now()) FROM pauses WHERE until > now()",
    ),
}


class _Deployment(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        rows = self._database.read("SELECT state, status, count(*) FROM runs GROUP BY state, status")
        counts = dict.fromkeys(_STATUSES, 0) | {status or state: count for state, status, count in rows}
        runs = GaugeMetricFamily("codefix_runs", "Stored runs.", labels=["status"])
        for status, count in counts.items():
            runs.add_metric([status], count)
        yield runs
        for name, (meaning, sql) in _GAUGES.items():
            yield GaugeMetricFamily(name, meaning, float(self._database.read(sql)[0][0] or 0))
        calls = CounterMetricFamily("codefix_model_calls", "Replies of the model.", labels=["person"])
        tokens = CounterMetricFamily("codefix_tokens", "Tokens read and written.", labels=["person"])
        for owner, called, spent in self._database.read(
            "SELECT owner, sum(calls), sum(tokens) FROM spending GROUP BY 1"
        ):
            calls.add_metric([owner], float(called))
            tokens.add_metric([owner], float(spent))
        yield from (calls, tokens)


class Metrics:
    content_type = CONTENT_TYPE_LATEST

    def __init__(self, database: Database) -> None:
        self._registry = CollectorRegistry()
        self._registry.register(_Deployment(database))
        self._requests = Histogram(
            "codefix_request_seconds",
            "Time that this server took to answer.",
            ["route", "status"],
            registry=self._registry,
            buckets=(0.01, 0.05, 0.25, 1, 5, 30, 120),
        )

    def observe(self, route: str, status: str, seconds: float) -> None:
        self._requests.labels(route, status).observe(seconds)

    def text(self) -> bytes:
        return generate_latest(self._registry)
