"""All that is known of one workload on one entry, over any number of workers."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from portproof.adapters.process.protocol.messages import Key
from portproof.adapters.signals import Place
from portproof.conformance.bench import statistics
from portproof.conformance.bench.readings import HOST, OUTSIDE, OWN, Readings
from portproof.fixtures.workloads.shape import Workload
from portproof.reports.format.bench_model import Card, Clock, Measurement, Status, Timing


@dataclass
class Trial:
    backend: str
    key: Key
    workload: Workload
    #: Why there is no time. Once set, it stays, and the readings count for nothing.
    refusal: tuple[Status, str] | None = None
    symbol: str | None = None
    place: Place | None = None
    clock: Clock = "wall"
    #: Why a worker could not keep the launch out of a GPU's time, if one could not.
    unheld: str | None = None
    #: About how long one call takes, alone and with the changing of its inputs.
    seconds: float = 0.0
    cost: float = 0.0
    #: How many calls make a sample.
    calls: int = 0
    #: Whether most calls had inputs of their own.
    varied: bool = True
    bytes_moved: int | None = None
    #: The worker's figures for an empty call, peak memory and a large copy.
    context: dict[str, Any] | None = None
    #: One for each worker.
    readings: list[Readings] = field(default_factory=list)
    #: What the GPU's driver said, each time that it was asked.
    card_states: list[dict[str, Any]] = field(default_factory=list)
    #: The user's files that the call runs: see the worker's `sources`. Only the gate asks.
    sources: dict[str, Any] | None = None

    @property
    def samples(self) -> list[float]:
        return self._samples(*[OWN] if self.held else [OWN, HOST])

    @property
    def held(self) -> bool:
        """Whether device time and host time were told apart."""
        return self.clock == "cuda-events" and not self.unheld

    @property
    def works_outside(self) -> bool:
        return any(readings.sampled[..., OUTSIDE].any() for readings in self.readings)

    def measurement(self) -> Measurement:
        workload = self.workload
        status, message = self.refusal or ("timed", None)
        if status == "timed" and not self.readings:
            status, message = "error", "the run ended before it was timed"
        return Measurement(
            self.backend,
            workload.op,
            self.key.entry,
            workload.name,
            status,
            workload.summary,
            workload.series,
            workload.size,
            workload.axis,
            self._timing() if status == "timed" else None,
            message,
            self.symbol,
            self.place,
            asdict(workload.shape),
        )

    def _samples(self, *columns: int) -> list[float]:
        return [time for readings in self.readings for time in readings.samples(*columns).tolist()]

    def _timing(self) -> Timing:
        samples = self.samples
        q1, median, q3 = np.quantile(samples, [0.25, 0.5, 0.75]).tolist()
        calls = np.concatenate([readings.sampled[..., OWN].ravel() for readings in self.readings])
        context = self.context or {}
        moved, bandwidth = self.bytes_moved, context["copy_bandwidth"]
        return Timing(
            median=median,
            p95=max(float(np.quantile(calls, 0.95)), q3),
            noise=(q3 - q1) / median,
            q1=q1,
            q3=q3,
            samples=len(samples),
            clock=self.clock,
            calls_per_sample=self.calls,
            bytes_moved=moved,
            bandwidth_share=moved / median / bandwidth if moved and bandwidth else None,
            host=float(np.median(self._samples(HOST))) if self.held else None,
            unheld=self.unheld,
            outside=float(np.median(self._samples(OUTSIDE))) if self.works_outside else None,
            tail=statistics.tail(np.concatenate([r.every_call() for r in self.readings])),
            varied=self.varied,
            card=self._card(),
            **context,
        )

    def _card(self) -> Card | None:
        def seen(name: str) -> list[Any]:
            return [state[name] for state in self.card_states if state[name] is not None]

        if not self.card_states:
            return None
        return Card(
            low_mhz=min(seen("mhz"), default=None),
            high_mhz=max(seen("mhz"), default=None),
            most_mhz=max(seen("most_mhz"), default=None),
            memory_mhz=min(seen("memory_mhz"), default=None),
            throttled=sorted({why for reasons in seen("throttled") for why in reasons}),
            other_processes=max(seen("others"), default=None),
        )
