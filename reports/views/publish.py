"""All the files of a report."""

from __future__ import annotations

import contextlib
import json
import re
from collections.abc import Iterator

from portproof.reports import store
from portproof.reports.format.bench_model import BENCH_FILE
from portproof.reports.scores.collect import Check, Runs
from portproof.reports.scores.matrix import Matrix
from portproof.reports.text import without_home
from portproof.reports.views import badge, folder, junit, markdown, site

#: A larger case stays with its run, and the page offers no replay of it.
MAX_CASE_BYTES = 8 * 2**20
_CASE = re.compile(r"cases/[\w.-]+\.json")
_PLACES = ("backend", "model", "places")


def _cases(check: Check) -> Iterator[tuple[str, bytes]]:
    """Each saved case that is at hand, by its path within the run. Nothing else is published."""
    for file, part in check.parts.items():
        names = {row.failure.case_file for row in part.results if row.failure}
        for name in sorted(filter(_CASE.fullmatch, filter(None, names))):
            path = folder.inside(file.parent, name)
            with contextlib.suppress(OSError):
                if path and path.is_file() and path.stat().st_size <= MAX_CASE_BYTES:
                    yield name, _without_home(path.read_bytes())


def _without_home(case: bytes) -> bytes:
    """An earlier release saved where the backend and the model lay in full."""
    with contextlib.suppress(ValueError, RecursionError, AttributeError):
        document = json.loads(case)
        places = {key: value for key, value in document.items() if key in _PLACES}
        if (shortened := without_home(places)) != places:
            return json.dumps(document | shortened).encode()
    return case


def files(runs: Runs, matrix: Matrix, title: str) -> dict[str, bytes]:
    """Each file's bytes, by its path in the report. A lone run lies at the top, like any run."""
    made: dict[str, bytes] = {}
    cases, data = {}, []
    for number, check in enumerate(runs.checks, 1):
        home = f"runs/{number}/" if len(runs.checks) > 1 else ""
        for name, content in _cases(check):
            cases[number, name] = home + name
            made[home + name] = content
        data.append(home + store.RESULTS_FILE)
        made[data[-1]] = store.dumps(check.whole or check.run).encode()
    for number, bench in enumerate(runs.benches, 1):
        data.append((f"benchmarks/{number}/" if len(runs.benches) > 1 else "") + BENCH_FILE)
        made[data[-1]] = store.dumps(bench).encode()
    texts = {
        "summary.md": markdown.render(runs, matrix),
        "junit.xml": junit.render(runs, matrix),
        "badge.svg": badge.render(runs, matrix),
        "index.html": site.render(runs, matrix, title, cases, data),
    }
    return made | {name: text.encode("utf-8", "backslashreplace") for name, text in texts.items()}
