"""Finding the runs under the paths that a user names."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from portproof.reports import store
from portproof.reports.format.bench_model import BENCH_FILE, BenchRun
from portproof.reports.format.model import Run
from portproof.reports.scores import merge
from portproof.reports.store import RESULTS_FILE, ResultsError
from portproof.reports.text import listed, one_line, without_home

MAX_FILES = 10_000
#: How many levels of folders are searched below each path.
MAX_DEPTH = 4


@dataclass(frozen=True)
class Check:
    """A run of `portproof check`, with its shards merged."""

    run: Run
    #: Each file that it was read from, and what that held.
    parts: dict[Path, Run] = field(default_factory=dict)
    #: The run as it was stored, if later runs have replaced some of its rows.
    whole: Run | None = None


@dataclass(frozen=True)
class Runs:
    """All that a report is drawn from."""

    checks: list[Check] = field(default_factory=list)
    benches: list[BenchRun] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)
    #: How many runs are left out, since later ones replace them whole.
    replaced: int = 0


def _search(folder: Path, depth: int) -> Iterator[Path]:
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise ResultsError(one_line(f"{folder}: cannot be read: {error.strerror}")) from None
    yield from (Path(e.path) for e in entries if e.name in (RESULTS_FILE, BENCH_FILE))
    for entry in entries:
        if depth and entry.is_dir() and not entry.name.startswith("."):
            yield from _search(Path(entry.path), depth - 1)


def _find(paths: Sequence[Path], copies: Collection[Path]) -> list[Path]:
    files: dict[str, Path] = {}
    for path in paths:
        found = list(_search(path, MAX_DEPTH)) if path.is_dir() else [path]
        if not found:
            raise ResultsError(one_line(f"{path}: holds no {RESULTS_FILE} or {BENCH_FILE}"))
        originals = [file for file in found if Path(os.path.realpath(file)) not in copies]
        for file in originals or found:
            files.setdefault(os.path.realpath(file), file)
        if len(files) > MAX_FILES:
            raise ResultsError(one_line(f"{path}: over the limit of {MAX_FILES:,} results files"))
    return list(files.values())


def _is_new(run: Run | BenchRun, seen: dict[object, list[Run | BenchRun]]) -> bool:
    """False for a copy of a run that has been seen."""
    alike = seen.setdefault((run.started, run.seconds, *(b.name for b in run.backends)), [])
    if run in alike:
        return False
    alike.append(run)
    return True


def _merged(parts: dict[Path, Run], strays: Sequence[tuple[Path, Run]]) -> Run:
    """The merged run. If it lacks shards, it says why one that was given did not fit."""
    shards = list(parts.values())
    run = merge.merge(shards)
    other = next((stray for stray in strays if stray[0] not in parts), None)
    if other and merge.missing(shards):
        why = listed(merge.differences(shards[0], other[1]) or ["builds"])
        hint = f"{other[0]} is a shard of another run: they differ in {why}"
        run = replace(run, problems=[*run.problems, without_home(hint)])
    return run


def collect(paths: Sequence[Path], copies: Collection[Path] = ()) -> Runs:
    """Read each file named, and each one found in the folders named. Raises `ResultsError`.

    `copies` are the real paths of files that an earlier report made. They are read only from a
    folder that has nothing else.
    """
    files = _find(paths, copies)
    seen: dict[object, list[Run | BenchRun]] = {}
    loaded = [(f, run) for f in files if _is_new(run := store.read_either(f), seen)]
    checks = [(file, run) for file, run in loaded if isinstance(run, Run)]
    groups = [dict(checks[i] for i in same) for same in merge.group([run for _, run in checks])]
    strays = [next(iter(g.items())) for g in groups if merge.missing(list(g.values()))]
    seen.clear()
    merged = [Check(_merged(parts, strays), parts) for parts in groups]
    return Runs(
        checks=[check for check in merged if _is_new(check.run, seen)],
        benches=[run for _, run in loaded if isinstance(run, BenchRun)],
        files=files,
    )
