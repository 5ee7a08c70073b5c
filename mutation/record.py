"""What is kept in the repository: each mutant's outcome, and why some are equivalent."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from filelock import FileLock

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

_HERE = Path(__file__).parent
RESULTS = _HERE / "results"
EQUIVALENTS = _HERE / "equivalents.toml"


class Outcome(NamedTuple):
    verdict: Literal["fail", "warn", "survived", "error", "unbuilt"]
    clause: str | None = None

    @property
    def caught(self) -> bool:
        return self.verdict in ("fail", "warn")

    @property
    def missed(self) -> bool:
        return self.verdict in ("survived", "error")

    def __str__(self) -> str:
        return " ".join(filter(None, self))


@dataclass
class Measured:
    """One op of one subject."""

    digest: str = ""
    #: How many mutants there are. Where fewer have outcomes, those are a sample.
    mutants: int = 0
    outcomes: dict[str, Outcome] = field(default_factory=dict)


@dataclass(frozen=True)
class Equivalent:
    """Mutants that no valid input, and no input that the op must or should refuse, can show."""

    subject: str
    reason: str
    mutants: list[str]
    #: For shared code that some other op does show. Empty for all ops.
    ops: list[str] = field(default_factory=list)

    def covers(self, subject: str, op: str, mutant: str) -> bool:
        return subject == self.subject and mutant in self.mutants and op in (self.ops or [op])


def equivalents() -> list[Equivalent]:
    tables = tomllib.loads(EQUIVALENTS.read_text("utf-8")).get("equivalent", [])
    return [Equivalent(**table) for table in tables]


def load(subject: str) -> dict[str, Measured]:
    path = RESULTS / f"{subject}.json"
    ops = json.loads(path.read_text("utf-8")) if path.exists() else {}
    for saved in ops.values():
        saved["outcomes"] = {name: Outcome(*v.split()) for name, v in saved["outcomes"].items()}
    return {op: Measured(**saved) for op, saved in ops.items()}


def save(subject: str, op: str, measured: Measured) -> None:
    """Several runs may save at once, each its own ops."""
    path = RESULTS / f"{subject}.json"
    RESULTS.mkdir(exist_ok=True)
    with FileLock(path.with_suffix(".lock")):
        ops = {
            name: {**vars(one), "outcomes": {m: str(o) for m, o in one.outcomes.items()}}
            for name, one in sorted({**load(subject), op: measured}.items())
        }
        partial = path.with_suffix(".partial")
        partial.write_text(json.dumps(ops, indent=1, ensure_ascii=False) + "\n", "utf-8")
        partial.replace(path)
