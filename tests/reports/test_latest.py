"""The latest run counts, but hides no failure that nothing has mended."""

from dataclasses import replace

import pytest
from report_samples import HARDWARE, counted, report, row, run

from portproof.reports.format.model import BackendRecord, Package
from portproof.reports.scores import status

PORT = BackendRecord("port", "port", device="cpu", target="/port.py", code_digest="old")
MENDED = replace(PORT, code_digest="new")
BROKEN = run(row("fail"), backends=[PORT])


def later(*rows, backend=MENDED, **more):
    return run(*rows, backends=[backend], started="2026-01-02T04:00:00Z", **more)


def exit_code(*runs):
    return status.exit_code(counted(runs)[0])


@pytest.mark.parametrize(
    "earlier",
    [
        BROKEN,
        run(row("error"), backends=[PORT]),
        run(backends=[BackendRecord("port", "port", error="SyntaxError")]),
        run(row(), backends=[PORT], complete=False),
        run(backends=[PORT], problems=["chunk_span is no op"]),
        run(row(), backends=[PORT], failures=["a sanitizer's finding"]),
        run(row("fail", "beam_score"), backends=[PORT]),
    ],
)
def test_what_was_mended_no_longer_counts(earlier):
    mended = later(row(), backend=replace(MENDED, not_offered=["beam_score"]), wrapped=True)
    assert exit_code(earlier) != 0
    assert exit_code(earlier, mended) == exit_code(mended, earlier) == 0


@pytest.mark.parametrize(
    "other",
    [
        later(row(), backend=PORT),
        later(row(op="beam_score")),
        later(row(clause="another")),
        later(row("unsupported")),
        later(row(), seed=BROKEN.seed + 1),
        later(row(), backend=replace(MENDED, device="cuda")),
        later(row(), backend=replace(MENDED, target="/another/port.py")),
        later(row(), backend=replace(MENDED, python="/another/python")),
        later(row(), hardware=replace(HARDWARE, cpu="Another")),
        later(row(), engine_args=["dtype=bfloat16"]),
        replace(later(row()), started=BROKEN.started),
    ],
)
def test_a_failure_stands_if_the_same_code_or_something_else_passed(other):
    assert exit_code(BROKEN, other) == 1
    assert "1 op failing" in report(BROKEN, other)["badge.svg"]


def test_another_release_replaces_nothing():
    old, new = (replace(b, packages={"x": Package(b.code_digest)}) for b in (PORT, MENDED))
    assert exit_code(run(row("fail"), backends=[old]), later(row(), backend=new)) == 1


def test_a_run_with_no_wrapper_does_not_clear_what_one_found():
    found = run(row(), backends=[PORT], failures=["a sanitizer's finding"])
    assert exit_code(found, later(row(), backend=PORT)) == exit_code(found, later(row())) == 1
    assert exit_code(replace(BROKEN, wrapped=True), later(row())) == 1


@pytest.mark.parametrize("backend", [PORT, MENDED])
def test_a_quick_run_does_not_clear_what_a_full_one_found(backend):
    full, quick = (replace(BROKEN, profile=profile) for profile in ("full", "quick"))
    assert exit_code(full, later(row("known"), backend=backend, profile="quick")) == 1
    assert exit_code(quick, later(row("known"), backend=backend, profile="full")) == 0


def test_a_later_failure_counts_and_one_that_is_now_listed_is_known():
    assert exit_code(run(row(), backends=[PORT]), later(row("fail"))) == 1
    assert exit_code(BROKEN, later(row("known"), backend=PORT)) == 0


def test_a_run_of_one_op_replaces_that_op_and_shares_a_column_with_the_rest():
    both = run(row("fail"), row(op="beam_score"), backends=[PORT])
    files = report(both, later(row(), ops=["chunk_spans"]))
    assert "2 ops conform" in files["badge.svg"]
    assert "| op | `port` |\n" in files["summary.md"]
    assert "<failure" not in files["junit.xml"]
    assert '"fail"' in files["runs/1/results.json"]  # The data is published whole.
