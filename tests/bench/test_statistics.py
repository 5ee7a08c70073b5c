import numpy as np
import pytest

from portproof.conformance.bench import statistics
from portproof.conformance.bench.gate import compare, matched_entries, verdict
from portproof.conformance.bench.statistics import Estimate


@pytest.mark.parametrize(
    ("tail", "freedom", "published"),
    [(0.025, 1, 12.706), (0.025, 2, 4.303), (0.001, 4, 7.173), (0.01, 9, 2.821), (5e-4, 30, 3.646)],
)
def test_quantiles_match_the_tables(tail, freedom, published):
    assert statistics.student_quantile(tail, freedom) == pytest.approx(published, abs=5e-4)


def test_an_interval_worked_out_separately():
    # Logs of 0.1 ± 0.03, five each: the standard error is 0.01, and t is 2.821.
    found = statistics.estimate(np.exp([0.07, 0.13] * 5), workloads=1)
    assert np.log(found) == pytest.approx([0.1, 0.07179, 0.12821], abs=1e-5)


def test_a_few_disturbed_rounds_do_not_move_a_pair():
    head = [1.1] * 20 + [50] * 5
    assert statistics.pair_ratio(head, [1] * 25) == pytest.approx(1.1)


@pytest.mark.parametrize(
    ("found", "outcome"),
    [
        (Estimate(1.10, 1.02, 1.19), "slower"),
        (Estimate(1.10, 0.99, 1.22), "inconclusive"),
        (Estimate(1.03, 1.02, 1.04), "same"),
        (Estimate(1.04, 1.01, 1.07), "inconclusive"),
        (Estimate(1.00, 0.90, 1.11), "inconclusive"),
        (Estimate(0.97, 0.96, 0.98), "same"),
        (Estimate(0.90, 0.80, 1.01), "inconclusive"),
        (Estimate(0.90, 0.85, 0.95), "faster"),
    ],
)
def test_outcomes(found, outcome):
    assert statistics.outcome(found, 0.05) == outcome


def test_false_alarms_stay_near_one_percent_however_many_the_workloads():
    """Simulated, with no threshold to help: the bounds alone must hold the rate."""
    runs = np.exp(np.random.default_rng(0).normal(0, 0.2, (300, 20, 10)))

    def alarms(workloads):
        return sum(any(statistics.estimate(r, workloads).low > 1 for r in run) for run in runs)

    assert alarms(20) <= 8
    assert alarms(1) >= 35


def test_two_wild_pairs_give_finite_bounds():
    assert np.isfinite(statistics.estimate([0.1, 10], workloads=500)).all()


def test_builds_of_one_stack_meet_by_name_and_strangers_all_meet():
    assert matched_entries(["a"], ["a", "b"], one_stack=True) == [("a", "a"), ("b", "b")]
    assert matched_entries(["a"], ["a", "b"], one_stack=False) == [("a", "a"), ("a", "b")]
    assert matched_entries([], ["a"], one_stack=False) == [("a", "a")]
    assert matched_entries([], [], one_stack=False) == []


STEADY, NOISY = np.array([0.999, 1.001] * 5), np.array([0.3, 1 / 0.3] * 5)


@pytest.mark.parametrize(
    ("ratios", "outcome", "chief"),
    [
        ({"call": STEADY, "mean": NOISY, "tail": 1.5 * STEADY}, "same", "call"),
        ({"call": STEADY, "mean": 1.1 * STEADY, "tail": STEADY}, "slower", "mean"),
        ({"call": 0.5 * STEADY, "mean": STEADY, "tail": 20 * NOISY}, "slower", "tail"),
        ({"call": STEADY, "mean": STEADY, "tail": 2.1 * NOISY}, "inconclusive", "tail"),
        ({"whole": STEADY, "call": 0.1 * STEADY}, "same", "whole"),
        ({"whole": STEADY, "call": 2 * STEADY}, "slower", "call"),
        ({"device": STEADY, "host": 0.5 * STEADY}, "faster", "host"),
    ],
)
def test_which_figure_decides(ratios, outcome, chief):
    figures = [compare(name, list(values), len(ratios), 0.05) for name, values in ratios.items()]
    found, figure = verdict(figures, 0.05)
    assert (found, figure.name) == (outcome, chief)
