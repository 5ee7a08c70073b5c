"""JUnit XML. Whatever keeps a run from exit 0 is a `failure` or an `error` here."""

from __future__ import annotations

from collections.abc import Iterable
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from portproof.reports.format.bench_model import BenchRun
from portproof.reports.format.model import InputsRecord, Row
from portproof.reports.scores import describe, outcome, status
from portproof.reports.scores.collect import Runs
from portproof.reports.scores.matrix import Column, Matrix
from portproof.reports.text import one_line, printable

_COUNTED = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_STATUSES = {"timed": None, "wrong": "failure", "failed": "failure", "error": "error"}


def _case(
    group: str, name: str, tag: str | None, message: str = "", body: str = "", seconds: float = 0
) -> Element:
    case = Element("testcase", classname=one_line(group), name=one_line(name))
    case.set("time", f"{seconds if 0 < seconds < 1e9 else 0:.3f}")
    if tag:
        SubElement(case, tag, message=one_line(message)).text = printable(body) or None
    elif body:
        SubElement(case, "system-out").text = printable(body)
    return case


def _tag(row: Row, strict: bool) -> str | None:
    if outcome.fails(row, strict):
        return "failure"
    return {"pass": None, "error": "error"}.get(row.verdict, "skipped")


def _clauses(column: Column) -> Iterable[Element]:
    for row in (row for cell in column.cells.values() for row in cell.rows):
        facts = {**describe.counterexample(row), "ran": describe.extent(row), "on": row.ran_on}
        facts["settings"] = row.settings
        lines = [row.sentence, *(f"{label}: {value}" for label, value in facts.items() if value)]
        if row.failure:
            lines += [row.failure.message, row.failure.detail or ""]
        yield _case(
            f"{column.label}.{row.op}",
            f"{row.clause}[{row.key[1]}]",
            _tag(row, column.run.strict),
            f"{row.verdict}: {describe.reason(row)}",
            "\n".join(filter(None, lines)),
            row.seconds,
        )


def _inputs(inputs: InputsRecord) -> Element:
    """An affected input is a failure, even when a known failure explains it."""
    words = describe.affected(inputs)
    lines = [words, *map(describe.affected_input, inputs.listed)]
    tag = "failure" if inputs.affected else "skipped" if inputs.unjudged >= inputs.total else None
    return _case("inputs", inputs.source, tag, words, "\n".join(lines))


def _workloads(run: BenchRun) -> Iterable[Element]:
    for m in run.measurements:
        yield _case(
            f"{m.backend}.{m.op}",
            f"{m.workload}[{m.entry}]",
            _STATUSES.get(m.status, "skipped"),
            f"{m.status}: {m.message or ''}",
            f"median: {m.timing.median:.3g} s" if m.timing else "",
        )
    undecided = "error" if run.strict else "skipped"
    tags = {"slower": "failure", "missing": "error", "inconclusive": undecided}
    for gate in run.gates:
        for d in gate.decisions:
            words = f"{d.outcome}: {describe.ratio(d)}"
            group = f"{gate.head} against {gate.base}.{d.op}"
            yield _case(group, f"{d.workload}[{d.entry}]", tags.get(d.outcome), words, words)
        for name in gate.added:
            yield _case(f"{gate.head} against {gate.base}", name, "skipped", "new since the base")


def _count(element: Element) -> None:
    cases = list(element.iter("testcase"))
    element.set("tests", str(len(cases)))
    for attribute, tag in _COUNTED.items():
        element.set(attribute, str(sum(case.find(tag) is not None for case in cases)))
    element.set("time", f"{sum(float(case.attrib['time']) for case in cases):.3f}")


def render(runs: Runs, matrix: Matrix) -> str:
    suites = [(column.label, list(_clauses(column))) for column in matrix.columns]
    suites.append(("inputs", [_inputs(c.run.inputs) for c in runs.checks if c.run.inputs]))
    suites += [(f"benchmark {n}", list(_workloads(run))) for n, run in enumerate(runs.benches, 1)]
    found = enumerate(status.failures(runs), 1)
    suites.append(
        ("wrapper", [_case("wrapper", f"finding {n}", "failure", f, f) for n, f in found])
    )
    gaps = status.gaps(runs)
    red = (c.find(t) is not None for _, cs in suites for c in cs for t in ("failure", "error"))
    if status.exit_code(runs) and not gaps and not any(red):
        gaps = ["a benchmark run did not end in success"]
    whole = [_case("portproof", f"gap {n}", "error", gap, gap) for n, gap in enumerate(gaps, 1)]
    root = Element("testsuites", name="portproof")
    for name, cases in [*suites, ("portproof", whole)]:
        if cases:
            suite = SubElement(root, "testsuite", name=one_line(name))
            suite.extend(cases)
            _count(suite)
    _count(root)
    del root.attrib["skipped"]  # Jenkins' junit-10.xsd allows it only on a suite.
    ElementTree.indent(root, " ")
    return '<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
