import pytest
from report_samples import row, run

from portproof.reports.format.model import BackendRecord
from portproof.reports.scores.diff import compare
from portproof.reports.store import ResultsError

STEADY = row(clause="steady")


@pytest.mark.parametrize(
    ("old", "new", "kind", "code"),
    [
        (row(), row(), None, 0),
        (row("fail"), row("fail"), None, 0),
        (row("unsupported"), None, None, 0),
        (row(), row("fail"), "broke", 1),
        (row(), row("warn"), "broke", 1),
        (row(), row("known"), "broke", 1),
        (row("known"), row("fail"), "broke", 1),
        (None, row("fail"), "broke", 1),
        (row("error"), row("fail"), "broke", 1),
        (row("fail"), row(), "fixed", 0),
        (row("known"), row(), "fixed", 0),
        (row("fail"), row("known"), "excused", 0),
        (row("unsupported"), row(), "started", 0),
        (row(), None, "stopped", 1),
        (row("fail"), None, "stopped", 1),
        (row(), row("error"), "stopped", 1),
        (row(), row("unsupported"), "stopped", 1),
        (row(), row(cases=0), "stopped", 1),
        (row("fail"), row(declined=1), "stopped", 1),
        (row(declined=1), row(declined=2), "stopped", 1),
        (row(ran_on="gpu"), row(ran_on="emulated"), "stopped", 1),
        (row(ran_on="gpu"), row(ran_on="cpu"), "stopped", 1),
        (row(ran_on="emulated"), row(ran_on="gpu"), None, 0),
        (row("error"), row("error"), "error", 3),
    ],
)
def test_each_change(old, new, kind, code):
    diff = compare(*([run(*filter(None, [STEADY, one]))] for one in (old, new)))
    assert [change.kind for change in diff.changes] == ([kind] if kind else [])
    assert diff.exit_code == code


def test_an_incomplete_side_is_never_green():
    whole, cut = [run(row())], [run(row(), complete=False)]
    assert compare(whole, cut).exit_code == compare(cut, whole).exit_code == 3
    assert compare([run()], [run()]).exit_code == 3


def test_a_backend_that_vanished_stopped_being_checked():
    diff = compare([run(row(), row(backend="other"))], [run(row())])
    assert [(change.kind, change.backend) for change in diff.changes] == [("stopped", "other")]


def test_two_releases_of_a_backend_are_compared_and_it_is_said():
    def side(name, verdict):
        backends = [BackendRecord(name, "upstream", "vllm"), BackendRecord("port", "port")]
        return [run(row(verdict, backend=name), row(), backends=backends)]

    diff = compare(side("vllm==0.30.0", "known"), side("vllm==0.33.0", "pass"))
    assert [change.kind for change in diff.changes] == ["fixed"]
    assert diff.notes == ["vllm==0.33.0 is compared with vllm==0.30.0"]


def test_different_cases_are_noted():
    assert "different cases" in compare([run(row())], [run(row(), seed=1)]).notes[0]


def test_runs_of_different_ops_add_up_but_two_of_one_op_are_refused():
    parts = [run(row()), run(row(op="beam_score"))]
    diff = compare([run(row(), row(op="beam_score"))], parts)
    assert (diff.changes, diff.unchanged) == ([], 2)
    with pytest.raises(ResultsError, match="more than one run of port"):
        compare(parts, [run(row()), run(row("fail"))])
