"""From samples to figures, and from pairs of workers to the gate's outcome."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from portproof.reports.format.bench_model import Outcome

#: The most that the chance of any false alarm in a whole run may be.
FALSE_ALARMS = 0.01
#: The tail is the slowest of the calls: this share of them.
TAIL_SHARE = 0.01


class Estimate(NamedTuple):
    """The head's time over the base's, with its confidence bounds."""

    ratio: float
    low: float
    high: float


def middle(times: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of the middle half of each row. Unlike a median, it is finer than the clock."""
    count = times.shape[-1]
    cut = (count + 1) // 4
    return np.asarray(np.sort(times)[..., cut : count - cut].mean(axis=-1))


def tail(times: NDArray[np.float64]) -> float:
    return float(np.sort(times)[-math.ceil(TAIL_SHARE * len(times)) :].mean())


def pair_ratio(head: ArrayLike, base: ArrayLike) -> float:
    """One pair of workers' ratio: the median, in logarithms, over their rounds."""
    return math.exp(np.median(np.log(head) - np.log(base)))


def estimate(ratios: Sequence[float], workloads: int) -> Estimate:
    """Student's interval for the mean log-ratio of the pairs.

    Rounds in one process share its memory layout, so only the pairs are independent. Each bound
    gets an equal share of `FALSE_ALARMS` (Bonferroni), which holds however workloads correlate.
    A workload counts in `workloads` once for each of its figures.
    """
    logs = np.log(ratios)
    error = logs.std(ddof=1) / math.sqrt(len(logs))
    margin = student_quantile(FALSE_ALARMS / workloads, len(logs) - 1) * error
    margin = min(margin, 100)  # two pairs can give bounds past what a float holds
    return Estimate(*(math.exp(logs.mean() + side * margin) for side in (0, -1, 1)))


def outcome(found: Estimate, threshold: float) -> Outcome:
    """A change must be both certain and over the threshold. `same` rules out such a slowdown."""
    limit = 1 + threshold
    if found.low > 1 and found.ratio > limit:
        return "slower"
    if found.high < 1 and found.ratio < 1 / limit:
        return "faster"
    if found.high <= limit and found.ratio >= 1 / limit:
        return "same"
    return "inconclusive"


@functools.cache
def student_quantile(tail: float, freedom: int) -> float:
    """The t that Student's distribution exceeds with probability `tail`. SciPy is not at hand."""
    low, high = 0.0, math.pi / 2
    for _ in range(60):
        angle = (low + high) / 2
        low, high = (angle, high) if _inside(angle, freedom) < 1 - 2 * tail else (low, angle)
    return math.sqrt(freedom) * math.tan(high)


def _inside(angle: float, freedom: int) -> float:
    """P(|T| < √freedom · tan(angle)), which is a finite series for whole degrees of freedom."""
    odd, cosine = freedom % 2, math.cos(angle)
    total, term = 0.0, cosine**odd
    for power in range(odd, freedom - 1, 2):
        total += term
        term *= cosine**2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return 2 / math.pi * (angle + series) if odd else series
