"""Prometheus' metrics. Each worker writes its counts to a file, and a scrape adds them up."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.multiprocess import MultiProcessCollector

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

_REQUESTS = Counter("r3rec_requests", "HTTP requests.", ["route", "status"], registry=None)
_DURATION = Histogram(
    "r3rec_request_seconds", "Time to the answer.", ["route"], buckets=_SECONDS, registry=None
)
BATCHES = Histogram(
    "r3rec_batch_size",
    "Requests that were handled together. Among events, each batch is one transaction.",
    ["lane"],
    buckets=(1, 2, 4, 8, 16, 32, 64, 128),
    registry=None,
)
EVENTS = Counter("r3rec_events", "Posted events.", ["outcome"], registry=None)
LLM_FALLBACKS = Counter(
    "r3rec_llm_fallbacks",
    "Answers of the local judge in the LLM's place.",
    ["cause"],
    registry=None,
)


def count_request(route: str, status: int, seconds: float) -> None:
    requests, duration = _series(route, status)
    requests.inc()
    duration.observe(seconds)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _DURATION.labels(route)


def exposition(gauges: Mapping[str, tuple[str, float]]) -> bytes:
    """`gauges` has each one's help and value."""

    class Gauges:
        def collect(self) -> Any:
            return [GaugeMetricFamily(f"r3rec_{name}", *own) for name, own in gauges.items()]

    registry = CollectorRegistry()
    MultiProcessCollector(registry)
    registry.register(Gauges())
    return generate_latest(registry)
