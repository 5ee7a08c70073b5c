"""Timing several trials of one workload in turns, so that the machine's noise hits them alike."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.bench.inputs import Inputs
from portproof.conformance.bench.readings import Readings
from portproof.conformance.bench.runner import Runner
from portproof.conformance.bench.trial import Trial

#: Short calls are repeated within a sample until they add up to this, or number `MOST_CALLS`.
SAMPLE_SECONDS, MOST_CALLS = 100e-6, 100
#: Calls under this long are preceded by one that is in no sample, each time that a worker wakes.
LEAD_IN_SECONDS = 2e-3
#: The gate's calls are cut down to fit this time for each side, but not under `FEWEST_ROUNDS`.
ROUNDS_SECONDS = 1.0
FEWEST_ROUNDS = 5
#: The gate makes so many calls in each worker, time allowing, to meet a stall in one call of 100.
TAIL_CALLS = 200
#: Without the gate each trial has so many turns, of this length and within these many samples.
TURNS, TURN_SECONDS, TURN_SAMPLES = 5, 0.1, (2, 100)

Lane = tuple[Runner, Trial]


def run_heat(
    lanes: Sequence[Lane], inputs: Inputs, order: random.Random, rounds: int | None
) -> None:
    """Add readings to each trial. With `rounds` the lanes take one sample each in every round."""
    for runner, trial in _shuffled(lanes, order):
        runner.stage(trial, inputs)
    live = [trial for _, trial in lanes if not trial.refusal]
    if not live:
        return
    slowest = max(trial.seconds for trial in live)
    costliest = max(trial.cost for trial in live)
    turns = min(rounds, max(FEWEST_ROUNDS, int(ROUNDS_SECONDS / costliest))) if rounds else TURNS
    for trial in live:
        # Close rivals get one count, so that the same calls of each are compared.
        rival = slowest if slowest < 4 * trial.seconds else trial.seconds
        wanted = 1 if trial.clock == "cuda-events" else min(SAMPLE_SECONDS / rival, MOST_CALLS)
        if rounds:
            wanted = min(max(wanted, TAIL_CALLS / turns), ROUNDS_SECONDS / turns / costliest)
        else:
            wanted = min(wanted, TURN_SECONDS / trial.cost)
        trial.calls = trial.calls or math.ceil(wanted)

    taken: dict[Runner, list[NDArray[np.float64]]] = {runner: [] for runner, _ in lanes}

    def lead_in(trial: Trial) -> int:
        return int((slowest if rounds else trial.seconds) < LEAD_IN_SECONDS)

    def count(trial: Trial) -> int:
        return lead_in(trial) + trial.calls * (1 if rounds else _turn_samples(trial))

    for _ in range(turns):
        changes = inputs.changes(max(map(count, live)))
        for runner, trial in _shuffled(lanes, order):
            taken[runner].append(runner.sample(trial, changes[: count(trial)]))
    for runner, trial in _shuffled(lanes, order):
        calls, first = np.stack(taken[runner]), lead_in(trial)
        sampled = calls[:, first:].reshape(-1, trial.calls, 4)
        runner.finish(trial, inputs, Readings(sampled, calls[:, :first].reshape(-1, 4)))


def _shuffled(lanes: Sequence[Lane], order: random.Random) -> list[Lane]:
    live = [lane for lane in lanes if not lane[1].refusal]
    return order.sample(live, len(live))


def _turn_samples(trial: Trial) -> int:
    fewest, most = TURN_SAMPLES
    most = min(most, 10 * MOST_CALLS // trial.calls)
    return max(fewest, min(most, int(TURN_SECONDS / (trial.cost * trial.calls))))
