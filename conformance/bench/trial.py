"""One workload on one entry: checking its answer, and gathering its samples from workers."""

from __future__ import annotations

import contextlib
import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN
from portproof.adapters.host.session import Session
from portproof.adapters.protocol import wire
from portproof.adapters.protocol.messages import Key, NotOffered, Trouble
from portproof.adapters.signals import CannotCheck, Place
from portproof.conformance import registry
from portproof.conformance.compare import Violation
from portproof.fixtures.case import Case
from portproof.fixtures.workloads import Workload
from portproof.reports.bench_model import Clock, Measurement, Status, Timing

EMULATED = "it ran emulated, and an emulator's time says nothing about a GPU's"


@dataclass
class Trial:
    """All that is known of one workload on one entry, over any number of workers."""

    backend: str
    key: Key
    workload: Workload
    #: Why there is no time. Once set, it stays, and the samples count for nothing.
    refusal: tuple[Status, str] | None = None
    symbol: str | None = None
    place: Place | None = None
    clock: Clock = "wall"
    #: About how long one call takes, and how many make a sample.
    seconds: float = 0.0
    calls: int = 0
    bytes_moved: int | None = None
    #: The worker's figures for an empty call, peak memory and a large copy.
    context: dict[str, Any] | None = None
    samples: list[float] = field(default_factory=list)

    def measurement(self) -> Measurement:
        workload = self.workload
        status, message = self.refusal or ("timed", None)
        if status == "timed" and not self.samples:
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
        )

    def _timing(self) -> Timing:
        q1, median, q3, p95 = np.quantile(self.samples, [0.25, 0.5, 0.75, 0.95]).tolist()
        context = self.context or {}
        moved, bandwidth = self.bytes_moved, context["copy_bandwidth"]
        return Timing(
            median=median,
            p95=p95,
            noise=(q3 - q1) / median,
            q1=q1,
            q3=q3,
            samples=len(self.samples),
            clock=self.clock,
            calls_per_sample=self.calls,
            bytes_moved=moved,
            bandwidth_share=moved / median / bandwidth if moved and bandwidth else None,
            **context,
        )


class Judge:
    """Applies the op's own comparison, once for each distinct answer to a workload."""

    def __init__(self) -> None:
        self._right: set[tuple[str, bytes]] = set()

    def check(self, workload: Workload, case: Case, answer: Any) -> None:
        digest = hashlib.sha256()
        for piece in wire.encode(answer):
            digest.update(piece)
        if (seen := (workload.id, digest.digest())) not in self._right:
            op = registry.op(workload.op)
            op.compare(case, op.read(answer))
            self._right.add(seen)


class Runner:
    """Works on trials in one backend's worker. A step that goes wrong sets the trial's refusal."""

    def __init__(self, session: Session, judge: Judge) -> None:
        """Starts the worker. Raises `CannotCheck`."""
        self.session, self._judge = session, judge
        self.description = session.start()
        #: The arguments that the worker holds. Tables are too large to send for each workload.
        self._held = Case()
        #: Entries whose further workloads are not worth waiting for, and why.
        self._given_up: dict[Key, tuple[Status, str]] = {}

    def entries(self, op: str) -> list[str]:
        """The op's entries that the backend has as it is installed."""
        found = []
        for offer in self.description.entries:
            key = offer.key
            if (key.op, key.facet) == (op, MAIN) and offer.timed:
                try:
                    if key not in self._given_up:
                        self.session.load(key)
                except NotOffered:
                    continue
                except CannotCheck as error:
                    self._given_up[key] = "error", str(error)
                found.append(key.entry)
        return found

    def stage(self, trial: Trial, case: Case) -> None:
        """Load the call, check its first answer, and warm it up."""
        if trial.key in self._given_up:
            trial.refusal = self._given_up[trial.key]
            return
        with self._guard(trial):
            trial.symbol = self.session.load(trial.key).symbol
            kept = [
                name
                for name, value in case.items()
                if isinstance(value, np.ndarray) and self._held.get(name) is value
            ]
            sent = {name: value for name, value in case.items() if name not in kept}
            first = self._ask("stage", key=trial.key, arguments=sent, kept=kept)
            self._held = case
            if "declined" in first:
                trial.refusal = "declined", first["declined"]
            elif self._accepts(trial, case, first):
                trial.clock, trial.seconds = first["clock"], self._ask("warm")

    def sample(self, trial: Trial, count: int, *, lead_in: bool) -> list[float]:
        with self._guard(trial):
            return list(self._ask("sample", count=count, calls=trial.calls, lead_in=lead_in))
        return []

    def finish(self, trial: Trial, case: Case, samples: list[float]) -> None:
        """Keep the samples if the call still answers rightly after them."""
        with self._guard(trial):
            if trial.context is None:
                trial.bytes_moved = trial.workload.shape.bytes_moved(case)
                # A wall clock on a GPU could set the call only beside a copy in the host's memory.
                beside_copy = trial.place == "cpu" or trial.clock == "cuda-events"
                bandwidth = beside_copy and trial.bytes_moved is not None
                trial.context = self._ask("context", calls=trial.calls, bandwidth=bandwidth)
            try:
                if self._accepts(trial, case, self._ask("answer")):
                    trial.samples += samples
            except Violation as violation:
                raise violation.when("after repeated calls") from None

    def _accepts(self, trial: Trial, case: Case, answer: dict[str, Any]) -> bool:
        trial.place = answer["place"]
        self._judge.check(trial.workload, case, answer["value"])
        if trial.place == "emulated":
            trial.refusal = self._given_up[trial.key] = "emulated", EMULATED
        return trial.refusal is None

    def _ask(self, command: str, **payload: Any) -> Any:
        return self.session.request(f"timing:{command}", payload)

    @contextlib.contextmanager
    def _guard(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except Violation as violation:
            trial.refusal = "wrong", violation.in_words()
            self._held = Case()  # It may have overwritten them.
        except NotOffered as error:
            trial.refusal = "not-offered", str(error)
        except CannotCheck as error:
            trial.refusal = "error", str(error)
            self._held = Case()
        except Trouble as trouble:
            trial.refusal = "failed", "\n".join(filter(None, [trouble.message, trouble.detail]))
            self._held = Case()
            if trouble.kind == "hung":
                self._given_up[trial.key] = "error", f"not tried, as {trial.workload.name} hung"
            if trouble.kind != "raised" or self.description.device == "cuda":
                self.session.close(gently=False)  # A CUDA error spoils all later calls.
