"""Timing several trials of one workload in turns, so that the machine's noise hits them alike."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

from portproof.conformance.bench.trial import Runner, Trial
from portproof.fixtures.case import Case

#: Shorter calls are repeated within a sample until it lasts this long.
SAMPLE_SECONDS = 100e-6
#: Calls under this long are preceded by one that is not timed, each time that a worker wakes.
LEAD_IN_SECONDS = 2e-3
#: The gate's rounds are cut down to fit this time for each side, but not under `FEWEST_ROUNDS`.
ROUNDS_SECONDS = 1.0
FEWEST_ROUNDS = 5
#: Without the gate each trial has so many turns, of this length and within these many samples.
TURNS, TURN_SECONDS, TURN_SAMPLES = 5, 0.1, (2, 100)

Lane = tuple[Runner, Trial]


def run_heat(
    lanes: Sequence[Lane], case: Case, order: random.Random, rounds: int | None
) -> list[list[float]]:
    """Each lane's samples. With `rounds` the lanes take one sample each in every round."""
    for runner, trial in _shuffled(lanes, order):
        runner.stage(trial, case)
    live = [trial for _, trial in lanes if not trial.refusal]
    if not live:
        return [[] for _ in lanes]
    slowest = max(trial.seconds for trial in live)
    for trial in live:
        # Close rivals get one count, so that a sample's own overhead weighs the same on each.
        rival = slowest if slowest < 4 * trial.seconds else trial.seconds
        wanted = 1 if trial.clock == "cuda-events" else math.ceil(SAMPLE_SECONDS / rival)
        trial.calls = trial.calls or wanted

    samples: dict[Runner, list[float]] = {runner: [] for runner, _ in lanes}
    affordable = max(FEWEST_ROUNDS, int(ROUNDS_SECONDS / slowest))
    for _ in range(min(rounds, affordable) if rounds else TURNS):
        for runner, trial in _shuffled(lanes, order):
            count = 1 if rounds else _turn_samples(trial)
            lead_in = (slowest if rounds else trial.seconds) < LEAD_IN_SECONDS
            samples[runner] += runner.sample(trial, count, lead_in=lead_in)
    for runner, trial in _shuffled(lanes, order):
        runner.finish(trial, case, samples[runner])
    return list(samples.values())


def _shuffled(lanes: Sequence[Lane], order: random.Random) -> list[Lane]:
    live = [lane for lane in lanes if not lane[1].refusal]
    return order.sample(live, len(live))


def _turn_samples(trial: Trial) -> int:
    fewest, most = TURN_SAMPLES
    return max(fewest, min(most, int(TURN_SECONDS / (trial.seconds * trial.calls))))
