from dataclasses import replace

import pytest
from report_samples import row, run, save

from portproof.reports.format.model import BackendRecord, Package, Shard
from portproof.reports.scores.collect import collect

ROWS = [row(clause="a"), row(clause="b"), row(clause="c")]


def shard(index, **more):
    return run(ROWS[index - 1], shard=Shard(index, 3), **more)


def merged(tmp_path, *runs):
    for number, one in enumerate(runs):
        save(tmp_path / f"job{number}" / "out", one)
    return [check.run for check in collect([tmp_path]).checks]


def test_shards_in_any_order_make_the_run(tmp_path):
    assert merged(tmp_path, shard(3), shard(1), shard(2)) == [run(*ROWS, exit_code=0)]


def test_a_copy_of_a_shard_does_not_stand_in_for_a_missing_one(tmp_path):
    (only,) = merged(tmp_path, shard(1), shard(3), shard(3))
    assert (only.complete, only.exit_code, only.problems) == (False, 3, ["shard 2/3 is missing"])


def test_a_shard_that_was_cut_short_is_named(tmp_path):
    (only,) = merged(tmp_path, shard(1), shard(2, complete=False), shard(3))
    assert (only.complete, only.problems) == (False, ["shard 2/3 was cut short"])


def found(version, **more):
    return [BackendRecord("port", "port", packages={"vllm": Package(version)}, **more)]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"profile": "full"}, "profile"),
        ({"cases_digest": "other"}, "cases"),
        ({"ops": ["chunk_spans"]}, "ops"),
        ({"backends": found("2", device="cpu")}, "version of vllm in port"),
        ({"backends": found("1", device="cuda")}, "device of port"),
    ],
)
def test_shards_of_different_runs_stay_apart_and_say_why(tmp_path, change, named):
    one, two, three = (shard(n, backends=found("1", device="cpu")) for n in (1, 2, 3))
    first, second = merged(tmp_path, one, two, replace(three, **change))
    assert first.problems[0] == "shard 3/3 is missing"
    assert first.problems[1].endswith(f"they differ in {named}")
    assert second.problems[0] == "shards 1/3 and 2/3 are missing"


def test_a_backend_that_did_not_start_on_one_runner_spoils_the_run(tmp_path):
    dead = [BackendRecord("port", "port", error="no driver")]
    runs = [shard(1, backends=found("1")), shard(2, backends=dead), shard(3, backends=found("1"))]
    (only,) = merged(tmp_path, *runs)
    assert (only.exit_code, only.backends) == (3, found("1", error="no driver"))


def test_shards_that_divided_different_work_are_not_a_whole_run(tmp_path):
    odd = replace(shard(3), shard=Shard(3, 3, "another plan"))
    (only,) = merged(tmp_path, shard(1), shard(2), odd)
    assert (only.complete, only.exit_code) == (False, 3)


def test_a_backend_that_no_shard_checked_is_named(tmp_path):
    both = [BackendRecord("port", "port"), BackendRecord("idle", "port")]
    (only,) = merged(tmp_path, *(shard(n, backends=both) for n in (1, 2, 3)))
    assert only.problems == ["nothing was checked for idle"]


def test_two_nights_of_shards_make_two_runs(tmp_path):
    nights = [shard(n, started=f"2026-01-0{day}") for n in (1, 2, 3) for day in (1, 2)]
    runs = merged(tmp_path, *nights)
    assert [(one.started, one.complete) for one in runs] == [
        ("2026-01-01", True),
        ("2026-01-02", True),
    ]


def test_a_pass_in_one_shard_does_not_hide_a_failure_in_another(tmp_path):
    clash = run(row("fail", clause="a"), shard=Shard(2, 3))
    (only,) = merged(tmp_path, shard(1), clash, shard(3))
    assert only.exit_code == 1
