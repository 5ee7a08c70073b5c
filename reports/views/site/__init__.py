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
from portproof.reports.scores import answers, describe, latency, outcome, stacks, status
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.matrix import PLACES, Matrix, gravest_cell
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
    return Markup("<wbr>").join(
        re.split(r"(?<=[_./])(?=[^\d/])|(?===|@)", text.one_line(name, 200))
    )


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
        place=lambda row, column: PLACES.get(column.place(row)),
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
        unexplained=stacks.is_unexplained, may_harm=lambda finding: finding.may_harm, live=_is_live
    )
    environment.globals.update(
        GRADES=GRADES,
        MARKS=answers.MARKS,
        PLACES=PLACES,
        STAGES=answers.STAGES,
        STATES=answers.STANDINGS,
        TALLIED=answers.TALLIED,
        Defects=stacks.Defects,
        charts=charts,
        clauses=clauses,
        describe=describe,
        figures=counterexamples.figures,
        gravest_cell=gravest_cell,
        latency=latency,
        outcome=outcome,
        standing=answers.standing,
        status=status,
        tally=answers.tally,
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
    leading = stacks.leading(every_stack)
    every_model = models.build(matrix, every_stack)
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
        need_a_gpu=sum(release.need_a_gpu for release in releases),
        stacks=every_stack,
        changes=[change for stack in every_stack for change in changes.of(stack)],
        owners=findings.by_owner(stories, every_stack),
        releases=releases,
        leading=leading,
        like_for_like=stacks.like_for_like(leading),
        models=every_model,
        model_tables=models.grouped(every_model, leading),
        marks_used={
            step.mark
            for model in every_model
            for release in leading
            for step in model.answer(release).steps.values()
        },
        models_asked=len(stacks.models_asked(releases)),
        of_inputs=[column for column in matrix.columns if column.run.inputs],
        machines=latency.machines(runs.benches),
        style=_read("page.css", "sections.css", "answers.css", "figures.css"),
        script=script,
        script_digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    return page + "\n"
