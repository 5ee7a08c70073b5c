from dataclasses import replace

import pytest

from portproof.conformance.bench.outcome import doubts, exit_code
from portproof.reports.format.bench_model import BenchRun, Decision, Figure, Gate, Measurement
from portproof.reports.format.model import Hardware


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


@pytest.mark.parametrize(("ratios", "doubted"), [([9.0, 28.0], True), ([0.9, 28.0], False)])
def test_a_manyfold_slowdown_does_not_pass_as_inconclusive(ratios, doubted):
    unsure = run(["timed"], ["inconclusive"])
    unsure.gates[0].decisions[0].figures.append(Figure("call", "inconclusive", 5, 0.1, 99, ratios))
    assert bool(doubts(unsure)) == doubted
