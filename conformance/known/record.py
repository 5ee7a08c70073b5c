"""The record of which releases show which finding, and the ranges that follow from it."""

from __future__ import annotations

import json
import textwrap
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from portproof.conformance.files.userfiles import read_toml
from portproof.reports.format.finding import Finding
from portproof.reports.store import write_text
from portproof.versions import release

FILE = Path(__file__).with_name("releases.toml")
COMMAND = "python -m portproof.conformance.upkeep"


@dataclass(frozen=True)
class History:
    """The releases in which one finding was looked for."""

    seen_in: list[str] = field(default_factory=list)
    not_in: list[str] = field(default_factory=list)
    #: Those that show it, and in which its script's workaround gave the right result.
    worked_around_in: list[str] = field(default_factory=list)

    def shows(self, version: str) -> bool | None:
        """None if it was not looked for there."""
        return version in self.seen_in if version in (*self.seen_in, *self.not_in) else None

    def with_result(self, version: str, shown: bool, worked_around: bool = False) -> History:
        results = {v: self.shows(v) for v in (*self.seen_in, *self.not_in)} | {version: shown}
        ordered = sorted(results, key=release)
        worked = dict.fromkeys(self.worked_around_in, True) | {version: worked_around}
        return History(
            [v for v in ordered if results[v]],
            [v for v in ordered if not results[v]],
            [v for v in ordered if worked.get(v)],
        )

    @property
    def fixed_in(self) -> str | None:
        """The first release that is clear after the last that shows it."""
        later = (v for v in self.not_in if self.seen_in and release(v) > release(self.seen_in[-1]))
        return next(later, None)

    @property
    def possible(self) -> str:
        """The range that no clear release rules out. One that was not tested, between a release
        that shows it and one that does not, may have it."""
        before = [v for v in self.not_in if not self.seen_in or self._before(v, 0)]
        between = [v for v in self.not_in if v not in before and self._before(v, -1)]
        bounds = [*(f">{v}" for v in before[-1:]), *(f"!={v}" for v in between)]
        return ",".join([*bounds, f"<{self.fixed_in}"] if self.fixed_in else bounds)

    def of(self, finding: Finding) -> Finding:
        """The finding with its releases. Its range reaches no further back than the record does,
        since an older release may not have the code at all."""
        versions = self.possible
        if self.seen_in and not versions.startswith(">"):
            versions = f">={self.seen_in[0]},{versions}".rstrip(",")
        return replace(finding, versions=versions or None, fixed_in=self.fixed_in, **vars(self))

    def _before(self, version: str, index: int) -> bool:
        return release(version) < release(self.seen_in[index])


def read(path: Path = FILE) -> dict[str, History]:
    """By the finding's id."""
    return {id: History(**table) for id, table in read_toml(path).items()}


def write(record: Mapping[str, History], path: Path = FILE) -> None:
    lines = [f"# Written by `{COMMAND} BACKEND==VERSION`. Do not edit it."]
    for id in sorted(record):
        lines += ["", f"[{id}]"]
        for key, versions in vars(record[id]).items():
            line = f"{key} = {json.dumps(versions)}"
            lines += textwrap.wrap(line, 100, subsequent_indent="  ") if versions else []
    write_text(path, "\n".join(lines) + "\n")
