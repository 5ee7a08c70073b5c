"""The comparison as one HTML file, which fetches nothing."""

from __future__ import annotations

import base64
import functools
import hashlib
import re
import shlex
from collections.abc import Mapping
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from portproof import __version__
from portproof.reports import text
from portproof.reports.format.finding import GRADES, Finding
from portproof.reports.scores import describe, latency, outcome, stacks, status
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.matrix import KINDS, PLACES, STATES, Matrix
from portproof.reports.views.site import changes, charts, clauses, counterexamples, findings, models
from portproof.reports.views.site.anchors import Anchors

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


@jinja2.pass_context
def _is_live(context: jinja2.runtime.Context, finding: Finding) -> bool:
    return bool(context["stories"][finding.id].is_live)


@functools.cache
def _environment() -> jinja2.Environment:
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
        identity=id,
        listed=text.listed,
        plural=text.plural,
        duration=text.duration,
        size=text.size,
        line=text.one_line,
        quoted=shlex.quote,
        thousands="{:,}".format,
        percent="{:.0%}".format,
    )
    environment.tests.update(
        unexplained=stacks.is_unexplained, defect=stacks.counts_as_defect, live=_is_live
    )
    environment.globals.update(
        GRADES=GRADES,
        KINDS=KINDS,
        PLACES=PLACES,
        STATES=STATES,
        Defects=stacks.Defects,
        charts=charts,
        clauses=clauses,
        describe=describe,
        figures=counterexamples.figures,
        latency=latency,
        outcome=outcome,
        status=status,
        versions=models.versions,
    )
    return environment


def _read(*names: str) -> Markup:
    return Markup("\n".join((_TEMPLATES / name).read_text(encoding="utf-8") for name in names))


def render(
    runs: Runs, matrix: Matrix, title: str, cases: Mapping[tuple[int, str], str], data: list[str]
) -> str:
    """The page. `cases` gives the published path of a run's case file, and `data` of each run."""
    every_stack = stacks.build(matrix)
    releases = [release for stack in every_stack for release in stack.releases]
    stories = findings.stories(matrix, every_stack)
    script = _read("panels.js", "page.js")
    checks = [check.run for check in runs.checks]
    started = [run.started for run in checks] + [run.started for run in runs.benches]
    template = _environment().get_template("page.html.j2")
    page = template.render(
        anchors=Anchors(),
        matrix=matrix,
        cases=cases,
        stories=stories,
        title=title,
        version=__version__,
        runs=runs,
        data=data,
        gaps=status.gaps(runs),
        wrapper_findings=status.failures(runs),
        case_sets=status.case_sets(checks),
        total_cases=sum(row.cases for run in checks for row in run.results),
        latest=max(started, default="")[:10],
        gpus=matrix.gpus,
        need_a_gpu=sum(release.need_a_gpu for release in releases),
        stacks=every_stack,
        changes=[change for stack in every_stack for change in changes.of(stack)],
        owners=findings.by_owner(stories, every_stack),
        models=models.build(matrix, every_stack),
        with_models=[release for release in releases if release.models.cells],
        compared=len({m for c in matrix.scored for m, cell in c.models.items() if cell.checked}),
        of_inputs=[column for column in matrix.columns if column.run.inputs],
        strip=list(dict.fromkeys([*matrix.ops, *(op for r in releases for op in r.not_run)])),
        machines=latency.machines(runs.benches),
        style=_read("page.css", "sections.css", "figures.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page + "\n"
