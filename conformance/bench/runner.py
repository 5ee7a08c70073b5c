"""One backend's worker in a benchmark: checking its answers, and gathering its readings."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.backend import MAIN
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import Key, Trouble
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.bench.inputs import Change, Inputs, digest
from portproof.conformance.bench.readings import Readings
from portproof.conformance.bench.trial import Trial
from portproof.conformance.discovery import registry
from portproof.fixtures.case import Case
from portproof.fixtures.workloads.shape import Workload
from portproof.reports.format.bench_model import Status

EMULATED = "it ran emulated, and an emulator's time says nothing about a GPU's"
#: The most calls that warm a worker up, and the most seconds to spend on making their inputs.
_WARM_CALLS, _WARM_SECONDS = 30, 0.05
#: The calls from which the GPU's clock learns how long to hold the stream.
_SETTLING_CALLS = 9


class Judge:
    """Applies the op's own comparison, once for each distinct answer to a workload's case."""

    def __init__(self) -> None:
        self._right: set[tuple[str, bool, bytes]] = set()

    def check(self, workload: Workload, case: Case, answer: Any, other: bool = False) -> None:
        """`other` says that the case is the workload's second."""
        if (seen := (workload.id, other, digest(answer))) not in self._right:
            op = registry.op(workload.op)
            op.compare(case, op.read(answer))
            self._right.add(seen)


class Runner:
    """Works on trials in one backend's worker. A step that goes wrong sets the trial's refusal."""

    def __init__(self, session: Session, judge: Judge, *, traces: bool = False) -> None:
        """Starts the worker. Raises `CannotCheck`. With `traces` it finds each trial's sources."""
        self.session, self._judge, self._traces = session, judge, traces
        self.description = session.start()
        #: How many of the run's workers, this one included, may be on its GPU.
        self.on_card = 1
        #: The arguments that the worker holds. Tables are too large to send for each workload.
        self._held: dict[str, Any] = {}
        #: How many of the staged trial's calls repeated earlier inputs.
        self._repeats = 0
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

    def stage(self, trial: Trial, inputs: Inputs) -> None:
        """Load the call, check its first answer, and warm it up."""
        if trial.key in self._given_up:
            trial.refusal = self._given_up[trial.key]
            return
        with self._guard(trial):
            case = inputs.case
            trial.symbol = self.session.load(trial.key).symbol
            kept = [
                name
                for name, value in case.items()
                if isinstance(value, np.ndarray) and self._held.get(name) is value
            ]
            sent = {name: value for name, value in case.items() if name not in kept}
            first = self._ask("stage", key=trial.key, arguments=sent, kept=kept)
            self._held, self._repeats = dict(case), 0
            if "declined" in first:
                trial.refusal = "declined", first["declined"]
            elif self._accepts(trial, inputs, case, first):
                trial.clock = first["clock"]
                self._warm(trial, inputs)

    def sample(self, trial: Trial, changes: Sequence[Change]) -> NDArray[np.float64]:
        """The readings of a call after each change."""
        with self._guard(trial):
            found = self._ask("sample", changes=self._sending(changes))
            self._repeats += found["repeats"]
            if card := found["card"]:
                count = card["processes"]
                card["others"] = None if count is None else max(count - self.on_card, 0)
                trial.card_states.append(card)
            return np.asarray(found["readings"])
        return np.empty((0, 4))

    def finish(self, trial: Trial, inputs: Inputs, readings: Readings) -> None:
        """Keep the readings if the call still answers rightly after them."""
        with self._guard(trial):
            is_first = trial.context is None
            if is_first:
                self._look_around(trial, inputs)
            self._ask_again(trial, inputs, inputs.case, inputs.undo(), "after repeated calls")
            if is_first:  # A cache that goes by its inputs' addresses gives itself away here.
                when = "with new contents in the same buffers"
                self._ask_again(trial, inputs, inputs.other, inputs.to_other(), when)
            trial.varied &= inputs.varied and 2 * self._repeats < len(readings.every_call())
            trial.readings.append(readings)

    def _warm(self, trial: Trial, inputs: Inputs) -> None:
        count = max(2, min(_WARM_CALLS, int(_WARM_SECONDS / inputs.seconds)))
        count += _SETTLING_CALLS * (trial.clock == "cuda-events")
        found = self._ask("warm", changes=self._sending(inputs.changes(count)))
        trial.seconds, trial.cost = found["seconds"], found["cost"] + inputs.seconds
        trial.unheld = trial.unheld or found["unheld"]

    def _look_around(self, trial: Trial, inputs: Inputs) -> None:
        trial.bytes_moved = trial.workload.shape.bytes_moved(inputs.case)
        # A wall clock on a GPU could set the call only beside a copy in the host's memory.
        beside_copy = trial.place == "cpu" or trial.clock == "cuda-events"
        bandwidth = beside_copy and trial.bytes_moved is not None
        trial.context = self._ask("context", bandwidth=bandwidth)
        if self._traces:
            trial.sources = self._ask("files", change=self._sending(inputs.changes(1))[0])

    def _ask_again(
        self, trial: Trial, inputs: Inputs, case: Case, change: Change, when: str
    ) -> None:
        answer = self._ask("answer", change=self._sending([change])[0])
        try:
            if "declined" not in answer:
                self._accepts(trial, inputs, case, answer)
            elif case is inputs.case:
                trial.refusal = "declined", f"it declined the workload {when}"
        except Violation as violation:
            raise violation.when(when) from None

    def _accepts(self, trial: Trial, inputs: Inputs, case: Case, answer: dict[str, Any]) -> bool:
        trial.place = answer["place"]
        self._judge.check(trial.workload, case, answer["value"], case is not inputs.case)
        if trial.place == "emulated":
            trial.refusal = self._given_up[trial.key] = "emulated", EMULATED
        return trial.refusal is None

    def _sending(self, changes: Sequence[Change]) -> Sequence[Change]:
        """The changes, once the arguments that they overwrite no longer count as held."""
        for name in {name for change in changes for part in change for name in part}:
            self._held.pop(name, None)
        return changes

    def _ask(self, command: str, **payload: Any) -> Any:
        return self.session.request(f"timing:{command}", payload)

    @contextlib.contextmanager
    def _guard(self, trial: Trial) -> Iterator[None]:
        try:
            yield
        except Violation as violation:
            trial.refusal = "wrong", violation.in_words()
            self._held = {}  # It may have overwritten them.
        except NotOffered as error:
            trial.refusal = "not-offered", str(error)
        except CannotCheck as error:
            trial.refusal = "error", str(error)
            self._held = {}
        except Trouble as trouble:
            trial.refusal = "failed", "\n".join(filter(None, [trouble.message, trouble.detail]))
            self._held = {}
            if trouble.kind == "hung":
                self._given_up[trial.key] = "error", f"not tried, as {trial.workload.name} hung"
            if trouble.kind != "raised" or self.description.device == "cuda":
                self.session.close(gently=False)  # A CUDA error spoils all later calls.
