"""The comparison as one HTML file, which fetches nothing."""

from __future__ import annotations

import base64
import hashlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from portproof import __version__
from portproof.reports import describe, latency, outcome, status, text
from portproof.reports.collect import Runs
from portproof.reports.matrix import PLACES, STATES, Matrix
from portproof.reports.site import charts, counterexamples, findings

_TEMPLATES = Path(__file__).with_name("templates")
#: The most characters shown of any one text. The results file has the rest.
_LONGEST = 6000


def _shown(value: object) -> object:
    """Every value passes through here on its way into the page, before it is escaped."""
    if isinstance(value, str) and not isinstance(value, Markup):
        half = _LONGEST // 2
        return text.printable(f"{value[:half]} … {value[-half:]}" if value[_LONGEST:] else value)
    return "" if value is None else value


def _prose(words: str | None) -> Markup:
    """Text, with what stands between backticks set as code."""
    escaped = str(escape(_shown(words)))
    return Markup(re.sub(r"`([^`\n]+)`", r"<code>\1</code>", escaped))


def _breakable(name: str) -> Markup:
    """A long name, which may wrap after its underscores, dots and slashes."""
    return Markup("<wbr>").join(re.split(r"(?<=[_./])(?=\D)|(?===|@)", text.one_line(name, 200)))


def render(
    runs: Runs, matrix: Matrix, title: str, cases: Mapping[tuple[int, str], str], data: list[str]
) -> str:
    """The page. `cases` gives the published path of a run's case file, and `data` of each run."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        finalize=_shown,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        prose=_prose,
        breakable=_breakable,
        plural=text.plural,
        duration=text.duration,
        size=text.size,
        line=text.one_line,
        quoted=shlex.quote,
        thousands="{:,}".format,
        percent="{:.0%}".format,
    )
    environment.globals.update(
        STATES=STATES,
        PLACES=PLACES,
        describe=describe,
        charts=charts,
        latency=latency,
        outcome=outcome,
        status=status,
        figures=counterexamples.figures,
        anchors={op: number for number, op in enumerate(matrix.ops, 1)},
        matrix=matrix,
        cases=cases,
    )
    script = (_TEMPLATES / "page.js").read_text(encoding="utf-8")
    checks = [check.run for check in runs.checks]
    started = [run.started for run in checks] + [run.started for run in runs.benches]
    page = environment.get_template("page.html.j2").render(
        title=title,
        version=__version__,
        runs=runs,
        data=data,
        gaps=status.gaps(runs),
        case_sets=status.case_sets(checks),
        total_cases=sum(row.cases for run in checks for row in run.results),
        latest=max(started, default="")[:10],
        models=findings.by_model(matrix),
        unexplained=findings.unexplained(matrix),
        machines=latency.machines(runs.benches),
        style=Markup((_TEMPLATES / "page.css").read_text(encoding="utf-8")),
        script=Markup(script),
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page + "\n"
