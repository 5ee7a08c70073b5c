"""What follows from the record of releases."""

import pytest

from portproof.conformance.known import record
from portproof.conformance.known.record import History
from portproof.reports.format.finding import Finding


@pytest.mark.parametrize(
    ("seen_in", "not_in", "versions", "fixed_in", "excused"),
    [
        ("1.9 1.10", "", ">=1.9", None, ""),
        ("1.9 1.10", "2.1 3.0", ">=1.9,<2.1", "2.1", "<2.1"),
        ("1.9", "1.0 1.5 2.1", ">1.5,<2.1", "2.1", ">1.5,<2.1"),
        ("1.0 3.0", "2.0", ">=1.0,!=2.0", None, "!=2.0"),
        ("", "1.0", ">1.0", None, ">1.0"),
        ("", "", None, None, ""),
    ],
)
def test_a_range_and_its_fix(seen_in, not_in, versions, fixed_in, excused):
    history = History(seen_in.split(), not_in.split())
    finding = history.of(Finding("id", "title"))
    assert (finding.versions, finding.fixed_in, history.possible) == (versions, fixed_in, excused)
    assert all(map(finding.affects, finding.seen_in))
    assert not any(map(finding.affects, finding.not_in))


def test_a_new_result_takes_its_place_and_replaces_an_old_one():
    history = History(["1.9", "2.0"]).with_result("1.10", True).with_result("2.0", False)
    assert history == History(["1.9", "1.10"], ["2.0"])


def test_the_file_is_as_the_command_writes_it(tmp_path):
    record.write(record.read(), tmp_path / "again.toml")
    assert (tmp_path / "again.toml").read_text() == record.FILE.read_text()
