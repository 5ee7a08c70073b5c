"""Noticing that a gate's two sides run one copy of the user's code, and so cannot differ."""

from __future__ import annotations

import filecmp
from collections.abc import Iterable
from pathlib import Path

from portproof.adapters.process.host.target import Target
from portproof.conformance.bench.gate import Match
from portproof.reports.text import listed

#: Where a checkout keeps its importable packages.
_ROOTS = (".", "src", "python", "lib")


def shared_files(match: Match) -> list[str]:
    """The user's files that both sides run, in one environment."""
    head, base = match.head.sources, match.base.sources
    if not (head and base) or head["environment"] != base["environment"]:
        return []
    return sorted(head["files"].keys() & base["files"].keys())


def objection(match: Match, head_port: Target, base_port: Target) -> str | None:
    """Why the comparison would be of the head with itself, if it would."""
    head, base, shared = match.head.sources, match.base.sources, shared_files(match)
    if not (head and base and shared):
        return None
    if head["function"] and head["function"] == base["function"]:
        return f"both sides run the same file, {head['function']}"
    if _are_copies(head["files"].keys() - shared, base["files"].keys() - shared):
        return f"both sides run the same file, {shared[0]}, through equal ports"
    for file in shared:
        if own := _unused_copy(Path(file), base["files"][file], head_port, base_port):
            return f"both sides run the same file, {file}, though the base has {own}"
    return None


def outside_the_builds(match: Match, repository: Path) -> str | None:
    """For sides built from git: how one of them reaches past its own build, if it does."""
    head, base = match.head.sources, match.base.sources
    if not (head and base):
        return None
    for file in sorted(head["files"].keys() & base["files"].keys()):
        if file == head["function"] or Path(file).is_relative_to(repository):
            return f"both sides run the same file, {file}, in place of their own builds"
    return None


def notices(matches: Iterable[Match]) -> list[str]:
    """For sides that differ but have files in common."""
    shared = sorted({file for match in matches if match.alive for file in shared_files(match)})
    return [f"both sides run {listed(shared, 3)}, so a change there is not seen"] if shared else []


def _are_copies(head: Iterable[str], base: Iterable[str]) -> bool:
    mine, theirs = (sorted(side, key=lambda file: Path(file).name) for side in (head, base))
    return len(mine) == len(theirs) and all(
        filecmp.cmp(*pair, shallow=False) for pair in zip(mine, theirs, strict=True)
    )


def _unused_copy(file: Path, module: str, head: Target, base: Target) -> Path | None:
    """The same module in a checkout around the base's port, which the base did not import."""
    if not (module and base.port and base.is_file):
        return None
    relative = Path(*file.parts[-1 - module.count(".") - (file.stem == "__init__") :])
    for folder in Path(base.port).parents:
        if Path(head.port or "").absolute().is_relative_to(folder):
            break
        for copy in (folder / root / relative for root in _ROOTS):
            if copy.is_file() and copy.resolve() != file:
                return copy
    return None
