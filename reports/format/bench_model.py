"""The contents of `bench.json`, as frozen values. Times are in seconds, sizes in bytes."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from portproof.reports.format.model import BackendRecord, Hardware, Place

FORMAT = 1
BENCH_FILE = "bench.json"
#: pytest-benchmark's own JSON, which lies beside `BENCH_FILE`.
PYTEST_BENCHMARK_FILE = "pytest-benchmark.json"

#: `wrong` is a wrong answer, `failed` an exception, crash or hang, `error` "could not be run".
Status = Literal["timed", "wrong", "failed", "emulated", "declined", "not-offered", "error"]
Clock = Literal["wall", "cuda-events"]
#: `missing`: a side has no time for the workload, which never passes.
Outcome = Literal["slower", "faster", "same", "inconclusive", "missing"]


@dataclass(frozen=True)
class Card:
    """How a GPU was doing while it was timed. None where its driver did not say."""

    #: The multiprocessors' clock: the least and the most seen, and the most that it can be.
    low_mhz: int | None = None
    high_mhz: int | None = None
    most_mhz: int | None = None
    memory_mhz: int | None = None
    #: What held the clocks down at any time, such as "the power cap".
    throttled: list[str] = field(default_factory=list)
    #: The most processes seen on it, beside this run's workers.
    other_processes: int | None = None


@dataclass(frozen=True)
class Timing:
    """How long one call took. Where `host` is set, the other times are the GPU's alone."""

    median: float
    p95: float
    #: The interquartile range over the median.
    noise: float
    #: The first and third quartiles, for drawing the noise.
    q1: float
    q3: float
    samples: int
    #: The median of a call that does nothing, by the same clock in the same worker.
    floor: float
    clock: Clock = "wall"
    #: A sample is the mean of the middle half of so many calls.
    calls_per_sample: int = 1
    #: The most memory that one call added, on the device where it ran. None when unknown.
    peak_bytes: int | None = None
    #: For a memory-bound op: the least that a call must read and write.
    bytes_moved: int | None = None
    #: The bytes a second, read plus written, of a large copy in the same worker.
    copy_bandwidth: float | None = None
    #: `bytes_moved / median / copy_bandwidth`. Over 1 when a CPU's cache holds the data.
    bandwidth_share: float | None = None
    #: On a GPU: the median time that the host took to queue the call.
    host: float | None = None
    #: On a GPU: why the launch could not be kept out of the times, if it could not.
    unheld: str | None = None
    #: The median time that goes with each call but is not in it: the callable that it returns, or a
    #: `prepare_` step that takes its inputs. None when there is neither.
    outside: float | None = None
    #: The mean of the slowest 1% of calls, with `host` and `outside`, less waits for a core.
    tail: float | None = None
    #: Whether the inputs changed from call to call. If not, a cache of results looks fast.
    varied: bool = False
    card: Card | None = None


@dataclass(frozen=True)
class Measurement:
    """One workload on one entry of one backend: its time, or why it has none."""

    backend: str
    op: str
    entry: str
    #: Unique within the op.
    workload: str
    status: Status
    #: What the workload stands for, in a few words.
    summary: str = ""
    #: Workloads of one op and series differ only in `size`, which counts `unit` ("frames").
    series: str | None = None
    size: int | None = None
    unit: str | None = None
    #: Set exactly when the status is `timed`.
    timing: Timing | None = None
    #: Why there is no time.
    message: str | None = None
    symbol: str | None = None
    ran_on: Place | None = None
    #: The workload's sizes, by the names that a workload file gives them.
    shape: dict[str, Any] = field(default_factory=dict)

    @property
    def key(self) -> tuple[str, str, str, str]:
        return (self.backend, self.op, self.entry, self.workload)


#: What the gate compares, each in words.
FIGURES = {
    "call": "the call",
    "device": "device time",
    "host": "host time",
    "whole": "the call with the work outside it",
    "mean": "the mean of all calls",
    "tail": "the slowest 1% of calls",
}


@dataclass(frozen=True)
class Figure:
    """One comparison of the head with the base, on one workload."""

    #: A key of `FIGURES`.
    name: str
    outcome: Outcome
    ratio: float
    low: float
    high: float
    ratios: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Decision:
    """What the gate made of one workload."""

    op: str
    #: The head's entry, and the base's that it was set against.
    entry: str
    base_entry: str
    workload: str
    outcome: Outcome
    #: The head's time over the base's, and its confidence bounds. None when `missing`.
    ratio: float | None = None
    low: float | None = None
    high: float | None = None
    #: Each pair of workers' own ratio.
    ratios: list[float] = field(default_factory=list)
    message: str | None = None
    #: All that was compared, and the name of the figure that decided, whose ratios are those above.
    figures: list[Figure] = field(default_factory=list)
    figure: str = "call"


@dataclass(frozen=True)
class Gate:
    """A comparison of two backends."""

    head: str
    base: str
    #: 0.05 for 5%.
    threshold: float
    #: Of all the lower bounds together, and likewise of all the upper ones.
    confidence: float
    pairs: int
    rounds: int
    decisions: list[Decision] = field(default_factory=list)
    #: For a base built from git: its commit, and the workloads that only the head can run.
    commit: str | None = None
    added: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class BenchRun:
    """One run of `portproof bench`."""

    #: ISO 8601, in UTC.
    started: str
    #: False for a run that was cut short.
    complete: bool
    seed: int
    hardware: Hardware
    #: Of portproof, numpy, pytest-benchmark and python.
    versions: dict[str, str]
    backends: list[BackendRecord] = field(default_factory=list)
    measurements: list[Measurement] = field(default_factory=list)
    #: One for each backend that was compared with the base. Empty without `--against`.
    gates: list[Gate] = field(default_factory=list)
    #: The ops asked for; empty for all.
    ops: list[str] = field(default_factory=list)
    strict: bool = False
    #: The CPU cores that each worker could use. None when it was left all of them.
    cores: int | None = None
    #: The machine's one-minute load average as the run ended.
    load: float | None = None
    #: Faults of the run as a whole. Any of them keeps it from exit 0.
    problems: list[str] = field(default_factory=list)
    seconds: float = 0.0
    exit_code: int | None = None
    format: int = FORMAT
    #: What a reader of the times should know. These change no exit code.
    notices: list[str] = field(default_factory=list)
