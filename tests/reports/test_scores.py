"""The exit code, the matrix and the badge: none may be greener than the run."""

import re
from dataclasses import replace

import pytest
from report_samples import HARDWARE, bench, report, row, run, timed

from portproof.reports.format.model import BackendRecord, Package
from portproof.reports.scores import matrix
from portproof.reports.scores.outcome import exit_code
from portproof.reports.views import badge

DEAD = [BackendRecord("port", "port"), BackendRecord("other", "port", error="no such module")]


def rows(*verdicts):
    return [row(verdict, clause=f"c{n}") for n, verdict in enumerate(verdicts)]


@pytest.mark.parametrize(
    ("made", "code"),
    [
        (run(*rows("pass", "warn", "known", "unsupported")), 0),
        (run(*rows("pass", "fail")), 1),
        (run(*rows("error", "fail"), complete=False, problems=["x"]), 1),
        (run(*rows("pass", "warn"), strict=True), 1),
        (run(*rows("pass", "known"), strict=True), 1),
        (run(*rows("pass", "error")), 3),
        (run(*rows("unsupported")), 3),
        (run(), 3),
        (run(row(cases=0)), 3),
        (run(row(), complete=False), 3),
        (run(row(), problems=["x is not offered"]), 3),
        (run(row(), backends=DEAD), 3),
    ],
)
def test_the_exit_code_and_every_format_agree(made, code):
    assert exit_code(made) == code
    files = report(made)
    assert (badge.RED in files["badge.svg"]) == (code == 1)
    assert (badge.GREY in files["badge.svg"]) == (code == 3)
    assert ("<failure" in files["junit.xml"]) == (code == 1)
    assert code != 3 or "<error" in files["junit.xml"]
    assert code != 0 or "<error" not in files["junit.xml"]


def column(*some, **more):
    (only,) = matrix.build([run(*some, **more)]).columns
    return only


def score(*some, **more):
    """As it is published, such as "1 of 2"."""
    return re.search(r"(\d+ of \d+) op", report(run(*some, **more))["summary.md"])[1]


@pytest.mark.parametrize(
    "instead", [row(declined=999), row("unsupported", skip="declined", declined=9), row("fail")]
)
def test_declining_scores_no_better_than_failing(instead):
    assert score(row(op="beam_score"), instead) == "1 of 2"


@pytest.mark.parametrize(
    ("other", "state", "conforming", "covered"),
    [
        (row("unsupported", skip="needs-gpu"), "pass", 1, 0),
        (row("unsupported", skip="not-applicable", supplied=True), "pass", 1, 0),
        (row(capped=3), "pass", 1, 0),
        (row("unsupported", skip="not-applicable"), "pass", 1, 1),
        (row("warn"), "warn", 0, 1),
        (row("known"), "known", 0, 1),
        (row("fail"), "fail", 0, 1),
        (row("fail", declined=2), "fail", 0, 0),
        (row("error"), "error", 0, 0),
        (row(declined=1), "partial", 0, 0),
    ],
)
def test_coverage_and_correctness_are_apart(other, state, conforming, covered):
    cell = column(*rows("pass"), other).cell("chunk_spans")
    assert (cell.state, cell.covered) == (state, covered)
    assert score(*rows("pass"), other) == f"{conforming} of 1"


@pytest.mark.parametrize("part", [{"complete": False}, {"clause_counts": {"chunk_spans": 2}}])
def test_nothing_conforms_in_a_run_that_was_cut_short_or_left_clauses_out(part):
    assert badge.GREEN not in report(run(row(), **part))["badge.svg"]
    made = column(row(), **part)
    assert (made.cell("chunk_spans").state, score(row(), **part)) == ("unfinished", "0 of 1")


def test_an_op_that_is_not_offered_differs_from_one_that_was_left_out():
    made = column(row("unsupported"), ops=["chunk_spans"])
    assert [made.cell(op).state for op in ("chunk_spans", "beam_score")] == ["absent", "unrun"]


@pytest.mark.parametrize(
    ("made", "words", "colour"),
    [
        (run(row(), row("unsupported", "beam_score")), "1 op conforms<", badge.GREEN),
        (run(row(ran_on="emulated")), "1 op conforms (emulated)", badge.GREEN),
        (run(row(), row("known", "beam_score")), "1 known to fail", badge.AMBER),
        (run(row(declined=1)), "0 ops conform, 1 partial", badge.AMBER),
        (run(row(), complete=False), "incomplete", badge.GREY),
        (bench(timed(1), exit_code=4), "slower", badge.RED),
        (bench(timed(1), complete=False), "incomplete", badge.GREY),
    ],
)
def test_the_badge(made, words, colour):
    drawn = report(made)["badge.svg"]
    assert words in drawn
    assert colour in drawn


def test_our_ports_come_last_and_releases_in_order():
    def release(version):
        return BackendRecord(f"x=={version}", "upstream", "x", packages={"x": Package(version)})

    backends = [BackendRecord("numpy", "ours"), release("4.10"), BackendRecord("p", "port")]
    elsewhere = run(backends=backends[:1], hardware=replace(HARDWARE, cpu="Another"))
    made = matrix.build([run(backends=[*backends, release("4.9")]), elsewhere])
    labels = ["x==4.9", "x==4.10", "p", "numpy (run 1)", "numpy (run 2)"]
    assert [one.label for one in made.columns] == labels
