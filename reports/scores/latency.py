"""Times sorted by the hardware that gave them, so that only like is ranked with like."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from portproof.reports.format.bench_model import BenchRun, Measurement, Timing
from portproof.reports.scores import describe
from portproof.reports.text import plural


@dataclass(frozen=True)
class Time:
    """A measurement, under a name that is unique in its workload."""

    #: The backend, with its run's number if this hardware ran it more than once.
    backend: str
    measurement: Measurement
    #: None unless the measurement has a time that may be shown.
    timing: Timing | None

    @property
    def label(self) -> str:
        entry = self.measurement.entry
        return self.backend if entry == "default" else f"{self.backend} · {entry}"


@dataclass
class Machine:
    """All that was timed on one kind of device, by one clock."""

    title: str
    #: By op, and then by workload.
    ops: dict[str, dict[str, list[Time]]] = field(default_factory=dict)
    #: Each backend's place in the order that they came.
    backends: dict[str, int] = field(default_factory=dict)
    #: The backends that are Portproof's own ports.
    ours: set[str] = field(default_factory=set)
    #: Whether a run ended with a load of more than twice the machine's cores.
    busy: bool = False

    def standings(self) -> list[tuple[str, int, int]]:
        """For each backend: in how many workloads with a rival it was fastest, and of how many."""
        won, entered = Counter[str](), Counter[str]()
        for times in (times for workloads in self.ops.values() for times in workloads.values()):
            timed = [(time.backend, time.timing) for time in times if time.timing]
            if len({backend for backend, _ in timed}) > 1:
                best = fastest(times)
                entered.update({backend for backend, _ in timed})
                won.update({backend for backend, timing in timed if best and ties(timing, best)})
        table = [(backend, won[backend], count) for backend, count in entered.items()]
        return sorted(table, key=lambda line: (-line[1], line[0]))


def fastest(times: Sequence[Time]) -> Timing | None:
    return min((t.timing for t in times if t.timing), key=lambda t: t.median, default=None)


def ties(timing: Timing, best: Timing) -> bool:
    """Whether noise could hide the difference: their middle halves overlap."""
    return timing is best or timing.q1 <= best.q3


def _timing(measurement: Measurement) -> Timing | None:
    timing = measurement.timing
    if timing is None or measurement.status != "timed" or measurement.ran_on == "emulated":
        return None
    return timing if all(0 < t < 1e9 for t in (timing.median, timing.q1, timing.q3)) else None


def _device(run: BenchRun, gpus: dict[str, str | None], measurement: Measurement) -> str:
    host = f"{describe.machine(run.hardware)}, {run.hardware.system}"
    gpu = gpus.get(measurement.backend)
    if measurement.ran_on == "gpu" or (gpu and measurement.ran_on is None):
        by_wall = measurement.timing and measurement.timing.clock == "wall"
        return f"{gpu or 'A GPU'}{', by the wall clock' if by_wall else ''} (host: {host})"
    return host + (f", workers held to {plural(run.cores, 'core')}" if run.cores else "")


def machines(runs: Sequence[BenchRun]) -> list[Machine]:
    placed: dict[str, list[tuple[int, Measurement, bool]]] = defaultdict(list)
    for number, run in enumerate(runs, 1):
        gpus = {b.name: b.gpu if b.device != "cpu" else None for b in run.backends}
        ours = {backend.name for backend in run.backends if backend.kind == "ours"}
        for m in run.measurements:
            if m.status != "not-offered":
                placed[_device(run, gpus, m)].append((number, m, m.backend in ours))
    found = []
    for title, measurements in placed.items():
        machine = Machine(title)
        counts = Counter(m.key for _, m, _ in measurements)
        repeated = {key[0] for key, count in counts.items() if count > 1}
        for number, m, is_ours in measurements:
            name = f"{m.backend} (benchmark {number})" if m.backend in repeated else m.backend
            workloads = machine.ops.setdefault(m.op, {})
            workloads.setdefault(m.workload, []).append(Time(name, m, _timing(m)))
            machine.backends.setdefault(name, len(machine.backends))
            machine.busy |= (runs[number - 1].load or 0) > 2 * runs[number - 1].hardware.cores
            if is_ours:
                machine.ours.add(name)
        for times in (times for workloads in machine.ops.values() for times in workloads.values()):
            times.sort(key=lambda time: time.timing.median if time.timing else float("inf"))
        found.append(machine)
    return found
