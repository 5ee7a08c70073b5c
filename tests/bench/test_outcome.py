from dataclasses import replace

import pytest

from portproof.conformance.bench.outcome import exit_code
from portproof.reports.bench_model import BenchRun, Decision, Gate, Measurement
from portproof.reports.model import Hardware


def run(statuses, outcomes, strict=False):
    decisions = [Decision("op", "default", "default", "w", outcome) for outcome in outcomes]
    return BenchRun(
        "2026-01-01T00:00:00+00:00",
        True,
        0,
        Hardware("cpu", 1, 1, "Linux"),
        {},
        measurements=[Measurement("b", "op", "default", "w", status) for status in statuses],
        gates=[Gate("head", "base", 0.05, 0.99, 10, 25, decisions)] if decisions else [],
        strict=strict,
    )


@pytest.mark.parametrize(
    ("statuses", "outcomes", "plain", "strict"),
    [
        (["timed"], ["same", "faster"], 0, 0),
        (["timed"], ["same", "inconclusive"], 0, 3),
        (["timed"], ["same", "missing"], 3, 3),
        (["timed"], ["slower", "missing"], 4, 4),
        (["timed", "wrong"], ["slower", "missing"], 1, 1),
        (["timed", "declined"], [], 0, 3),
        (["timed", "emulated"], [], 0, 3),
        (["timed", "error"], [], 3, 3),
        (["emulated"], [], 3, 3),
    ],
)
def test_exit_codes(statuses, outcomes, plain, strict):
    assert exit_code(run(statuses, outcomes)) == plain
    assert exit_code(run(statuses, outcomes, strict=True)) == strict


def test_a_run_cut_short_never_passes():
    assert exit_code(replace(run(["timed"], ["same"]), complete=False)) == 3
