"""The contents of `results.json`, as frozen values. `results.schema.json` publishes the same."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any, Literal

from portproof.reports.format.finding import Finding

FORMAT = 1

Verdict = Literal["pass", "fail", "warn", "known", "unsupported", "error"]
Level = Literal["must", "should"]
Place = Literal["cpu", "gpu", "emulated"]
#: Why a clause is `unsupported`. The last two say nothing against the backend's coverage.
Skip = Literal["not-offered", "declined", "needs-gpu", "not-applicable"]
Kind = Literal["wrong", "raised", "crashed", "hung", "stale"]


@dataclass(frozen=True)
class Failure:
    """The smallest case on which a clause broke."""

    kind: Kind
    message: str
    #: Scalars and lists as they are; each array as a line of text that describes it.
    arguments: dict[str, Any] = field(default_factory=dict)
    #: The first difference, as text.
    at: str | None = None
    expected: str | None = None
    actual: str | None = None
    #: Whole results as JSON values, kept when they are small enough to draw.
    expected_value: Any = None
    actual_value: Any = None
    #: The backend's traceback, or the end of its output.
    detail: str | None = None
    #: The public report that the case was written after.
    tag: str | None = None
    #: Relative to the run's folder.
    case_file: str | None = None
    #: Pictures or spectrograms of an encoder's input, as PNG files in base64, by their captions.
    images: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class SweepRecord:
    """What a sweep covered."""

    #: The inputs in the sweep. Fewer ran if it was sampled, declined in part or cut short.
    size: int
    sampled: bool
    failed: int = 0
    #: The swept arguments, and their values for an even selection of the failing inputs.
    axes: list[str] = field(default_factory=list)
    points: list[list[int]] = field(default_factory=list)


@dataclass(frozen=True)
class Row:
    """The verdict on one clause, for one entry of one backend."""

    backend: str
    op: str
    entry: str
    clause: str
    verdict: Verdict
    level: Level = "must"
    sentence: str = ""
    symbol: str | None = None
    package: str | None = None
    #: Observed, and None when no case ran.
    ran_on: Place | None = None
    cases: int = 0
    declined: int = 0
    skip: Skip | None = None
    #: The reason for `unsupported`, `error` or `known`.
    message: str | None = None
    failure: Failure | None = None
    sweep: SweepRecord | None = None
    #: Ids into `Run.findings`.
    findings: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    seconds: float = 0.0
    #: The cases that Portproof left out for their cost. They say nothing about the backend.
    capped: int = 0
    #: True when the clause has no verdict because Portproof's adapter does that part of the op.
    supplied: bool = False
    #: With `--model`: the model, and whether its settings were published ones or class defaults.
    model: str | None = None
    settings: Literal["published", "defaults"] | None = None
    #: How many of its cases broke as a known failure says.
    excused: int = 0

    @property
    def key(self) -> tuple[str, str, str]:
        """What no two rows of a run share. A model counts as part of the entry."""
        entry = self.entry if self.model is None else f"{self.entry} for {self.model}"
        return (self.backend, entry, self.clause)


@dataclass(frozen=True)
class Package:
    version: str
    commit: str | None = None
    location: str | None = None
    #: Set when the code did not run as released, such as "source tree, not built".
    label: str | None = None


@dataclass(frozen=True)
class BackendRecord:
    """A backend as it was found."""

    #: As typed on the command line, and as in `Row.backend`.
    name: str
    #: Upstream's code, one of Portproof's own ports, or a user's port.
    kind: Literal["upstream", "ours", "port"]
    #: The bundled backend that it is or extends.
    family: str | None = None
    #: "current", "pinned", "named" or "server".
    environment: str | None = None
    python: str | None = None
    device: str | None = None
    gpu: str | None = None
    packages: dict[str, Package] = field(default_factory=dict)
    #: Why it did not start.
    error: str | None = None
    notices: list[str] = field(default_factory=list)
    #: The backend as it can be typed from any folder of the machine that ran it.
    target: str | None = None
    #: A digest of the code that answers, where versions do not say what that is.
    code_digest: str | None = None
    #: The ops that the run asked for and that it does not offer. They have no rows.
    not_offered: list[str] = field(default_factory=list)
    #: Ids into `Run.findings`: the harmful and untried defects on file for its release, met by this
    #: run or not. With `--model`, only those that reach the models.
    defects: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Hardware:
    cpu: str
    cores: int
    memory_bytes: int
    system: str


@dataclass(frozen=True)
class Shard:
    #: From 1 to `count`.
    index: int
    count: int
    #: A digest of the work that was divided. Shards add up to a run only if theirs are equal.
    plan: str = ""


@dataclass(frozen=True)
class AffectedInput:
    """One of the user's inputs, on which one entry broke a clause."""

    #: A table's line, such as "line 12", or a file's name.
    where: str
    arguments: dict[str, Any]
    backend: str
    entry: str
    clause: str
    #: What went wrong, in one line.
    message: str
    #: The table's other columns. They may be private, so a results file is written without them.
    labels: dict[str, str] = field(default_factory=dict)
    model: str | None = None
    #: The id of the finding that explains it, and its title or the known failure's reason.
    finding: str | None = None
    explanation: str | None = None


@dataclass(frozen=True)
class InputsRecord:
    """What `--inputs` came to."""

    #: The file or folder, as typed.
    source: str
    total: int
    #: How many are affected, on any entry.
    affected: int = 0
    #: How many of the others lack the verdict of some entry, as when it declined them.
    unjudged: int = 0
    listed: list[AffectedInput] = field(default_factory=list)


@dataclass(frozen=True)
class Run:
    """One run of `portproof check`."""

    #: ISO 8601, in UTC.
    started: str
    #: False while the run lasts, and for ever if it was cut short.
    complete: bool
    seed: int
    profile: str
    #: A digest of all that decides the cases. Runs with equal digests used the same ones.
    cases_digest: str
    hardware: Hardware
    #: Of portproof, hypothesis, numpy and python.
    versions: dict[str, str]
    backends: list[BackendRecord] = field(default_factory=list)
    results: list[Row] = field(default_factory=list)
    #: Those that rows and backends name, and those that a checked release has fixed.
    findings: list[Finding] = field(default_factory=list)
    #: The ops asked for; empty for all.
    ops: list[str] = field(default_factory=list)
    strict: bool = False
    shard: Shard | None = None
    #: Faults of the run as a whole. Any of them keeps it from exit 0.
    problems: list[str] = field(default_factory=list)
    seconds: float = 0.0
    exit_code: int | None = None
    #: The ops in the order for showing them, under the title of each one's group.
    groups: dict[str, list[str]] = field(default_factory=dict)
    #: How many clauses each op has. An entry with fewer rows was checked only in part.
    clause_counts: dict[str, int] = field(default_factory=dict)
    format: int = FORMAT
    #: By op, the name of the drawing that suits its counterexamples.
    pictures: dict[str, str] = field(default_factory=dict)
    #: Set when the run checked the user's own inputs, and no others.
    inputs: InputsRecord | None = None
    #: Failures that belong to no one clause: what a `--wrapper`, such as a sanitizer, found.
    failures: list[str] = field(default_factory=list)
    #: Each `--engine-arg`, as it was given.
    engine_args: list[str] = field(default_factory=list)
    #: Whether the backends ran under a `--wrapper`.
    wrapped: bool = False
