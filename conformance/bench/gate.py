"""The gate: which entries are set against each other, and what their readings come to."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from portproof.conformance.bench import statistics
from portproof.conformance.bench.readings import HOST, OUTSIDE, OWN, Readings
from portproof.conformance.bench.trial import Trial
from portproof.reports.format.bench_model import FIGURES, Decision, Figure, Outcome
from portproof.reports.text import one_line

#: A tail is far noisier than a median, so it must double, unless the threshold is higher still.
TAIL_THRESHOLD = 1.0
#: In seconds. Shorter tails count as this long: they are the machine's interrupts.
LEAST_TAIL = 100e-6
#: The figures made of samples, and the columns that each adds up.
_COLUMNS = {"call": [OWN], "device": [OWN], "host": [HOST], "whole": [OWN, HOST, OUTSIDE]}


def matched_entries(
    head: Sequence[str], base: Sequence[str], *, one_stack: bool
) -> list[tuple[str, str]]:
    """Within a stack, entries pair by name, so that a lost one shows. Across stacks, every
    pair of entries is compared."""
    if head and base and not one_stack:
        return list(itertools.product(head, base))
    return [(name, name) for name in dict.fromkeys([*base, *head])]


@dataclass
class Match:
    """One workload on the head and on the base."""

    head: Trial
    base: Trial
    #: The head's readings and the base's, for each pair of workers.
    pairs: list[tuple[Readings, Readings]] = field(default_factory=list)
    #: Why comparing them would say nothing, though both have a time.
    objection: str | None = None

    @property
    def alive(self) -> bool:
        return not (self.head.refusal or self.base.refusal or self.objection)

    @property
    def is_new(self) -> bool:
        """Whether the base lacks the entry, or declines a workload that the head has a time for."""
        status = self.base.refusal and self.base.refusal[0]
        return status == "not-offered" or (status == "declined" and not self.head.refusal)

    @property
    def figures(self) -> list[str]:
        """What is compared. Parts of a call are set only against parts of the same kind."""
        head, base = self.head, self.base
        if (head.held, head.works_outside) != (base.held, base.works_outside):
            names = ["whole", *["device", "host"] * (head.held and base.held)]
        elif len({bool(readings.sampled[..., HOST].any()) for readings in self._readings()}) > 1:
            names = ["whole"]  # Some workers could hold the stream, and others could not.
        else:
            names = ["whole"] * head.works_outside + (["device", "host"] if head.held else ["call"])
        return [*names, "mean", "tail"]

    def decide(self, pairs: int, comparisons: int, threshold: float) -> Decision:
        """`comparisons` is how many figures the whole run compares."""
        head, base = self.head, self.base
        names = head.key.op, head.key.entry, base.key.entry, head.workload.name
        reasons = [
            f"no time on the {side}: {one_line(trial.refusal[1], 200)}"
            for side, trial in (("head", head), ("base", base))
            if trial.refusal
        ]
        if not self.alive or len(self.pairs) < pairs:
            cut_short = f"only {len(self.pairs)} of {pairs} pairs of workers ran"
            message = "; ".join(reasons) or self.objection or cut_short
            return Decision(*names, "missing", message=message)
        figures = [
            compare(name, [ratio(name, *pair) for pair in self.pairs], comparisons, threshold)
            for name in self.figures
        ]
        outcome, chief = verdict(figures, threshold)
        notes = [] if chief.name == "call" or outcome == "same" else [f"by {FIGURES[chief.name]}"]
        if head.place != base.place:
            notes.append(f"the head ran on the {head.place} and the base on the {base.place}")
        if not (head.varied and base.varied):
            notes.append("the inputs did not vary, so a cache of results would look fast")
            outcome = "inconclusive" if outcome == "faster" else outcome
        return Decision(
            *names,
            outcome,
            chief.ratio,
            chief.low,
            chief.high,
            chief.ratios,
            "; ".join(notes) or None,
            figures,
            chief.name,
        )

    def _readings(self) -> list[Readings]:
        return [readings for pair in self.pairs for readings in pair]


def ratio(figure: str, head: Readings, base: Readings) -> float:
    """The head's figure over the base's, in one pair of workers."""
    if figure in _COLUMNS:
        return statistics.pair_ratio(*(side.samples(*_COLUMNS[figure]) for side in (head, base)))
    times = head.every_call(), base.every_call()
    if figure == "mean":
        return float(times[0].mean() / times[1].mean())
    mine, theirs = (max(statistics.tail(side), LEAST_TAIL) for side in times)
    return mine / theirs


def compare(name: str, ratios: list[float], comparisons: int, threshold: float) -> Figure:
    found = statistics.estimate(ratios, comparisons)
    return Figure(name, statistics.outcome(found, _threshold(name, threshold)), *found, ratios)


def verdict(figures: Sequence[Figure], threshold: float) -> tuple[Outcome, Figure]:
    """A workload's outcome, and the figure that decided it. Any figure that is slower decides.

    The mean and the tail are too noisy to prove that nothing changed, so they count only when
    they are over their thresholds. Work that has only moved out of the call is not `faster`.
    """
    counted = [
        figure
        for figure in figures
        if figure.name in _COLUMNS or figure.ratio > 1 + _threshold(figure.name, threshold)
    ]
    for outcome in ("slower", "inconclusive"):
        for figure in counted:
            if figure.outcome == outcome:
                return figure.outcome, figure
    first = figures[0]
    chief = first if first.name == "whole" else min(counted, key=lambda f: f.outcome != "faster")
    return chief.outcome, chief


def _threshold(figure: str, threshold: float) -> float:
    return max(threshold, TAIL_THRESHOLD) if figure == "tail" else threshold
