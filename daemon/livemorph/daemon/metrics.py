"""The status as Prometheus metrics."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

# The key in a model's status: the metric's help.
_COUNTERS = {
    "frames_accepted": "Frames written to the journal.",
    "frames_learnt": "Frames fused into the model.",
    "busy_replies": "Frames answered with busy.",
    "updates": "Batches judged.",
    "update_seconds": "Time spent on batches.",
}
_GAUGES = {
    "version": "The published version.",
    "frames_pending": "Frames accepted and not yet learnt or set aside.",
    "paused": "1 while learning is paused.",
    "explained": "How well the model explained the latest batch before learning it, 0 to 1.",
}
_BY_REASON = {"refused": "Frames refused.", "set_aside": "Frames accepted, then not learnt."}


class _StatusCollector(Collector):
    def __init__(self, status: Callable[[], Mapping[str, Any]]) -> None:
        self._status = status

    def collect(self) -> Iterator[Metric]:
        status = self._status()
        models = status["models"].items()
        for kind, table in ((CounterMetricFamily, _COUNTERS), (GaugeMetricFamily, _GAUGES)):
            for key, text in table.items():
                family = kind(f"livemorph_{key}", text, labels=["model"])
                for name, model in models:
                    if model[key] is not None:
                        family.add_metric([name], model[key])
                yield family
        for key, text in _BY_REASON.items():
            family = CounterMetricFamily(f"livemorph_frames_{key}", text, None, ["model", "reason"])
            for name, model in models:
                for reason, tally in model[key].items():
                    family.add_metric([name, reason], tally["count"])
            yield family
        text = "Messages and handshakes refused before they reached a model."
        family = CounterMetricFamily("livemorph_messages_refused", text, labels=["reason"])
        for reason, tally in status["refused"].items():
            family.add_metric([reason], tally["count"])
        yield family
        for key, text, value in (
            ("state_bytes", "The database's size.", status["state_bytes"]),
            ("learner_busy_seconds", "Time at the present task.", status["learner_busy_seconds"]),
            ("storage_failing", "1 while writes fail.", bool(status["storage_error"])),
        ):
            yield GaugeMetricFamily(f"livemorph_{key}", text, value)


@contextmanager
def serving_metrics(address: str, status: Callable[[], Mapping[str, Any]]) -> Iterator[None]:
    """`status` is called from other threads. A port alone means loopback."""
    match = re.fullmatch(r"(?:\[?(.+?)\]?:)?([0-9]{1,5})", address)
    if not match or not 0 < int(match[2]) < 65536:
        raise ValueError(f"metrics must be PORT or HOST:PORT, not {address!r}")
    registry = CollectorRegistry()
    registry.register(_StatusCollector(status))
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(int(match[2]), match[1] or "127.0.0.1", registry)
    except OSError as error:
        raise OSError(f"cannot serve metrics on {address}: {error.strerror}") from None
    with server:
        try:
            yield
        finally:
            server.shutdown()
