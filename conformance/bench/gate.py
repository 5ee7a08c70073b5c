"""The gate: which entries are set against each other, and what their samples come to."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field

from portproof.conformance.bench import statistics
from portproof.conformance.bench.trial import Trial
from portproof.reports.bench_model import Decision
from portproof.reports.text import one_line


def matched_entries(
    head: Sequence[str], base: Sequence[str], *, one_stack: bool
) -> list[tuple[str, str]]:
    """Builds of one stack meet by name, so that a lost entry shows. Strangers all meet."""
    if head and base and not one_stack:
        return list(itertools.product(head, base))
    return [(name, name) for name in dict.fromkeys([*base, *head])]


@dataclass
class Match:
    """One workload on the head and on the base."""

    head: Trial
    base: Trial
    #: One for each pair of workers.
    ratios: list[float] = field(default_factory=list)

    @property
    def alive(self) -> bool:
        return not (self.head.refusal or self.base.refusal)

    def decide(self, pairs: int, workloads: int, threshold: float) -> Decision:
        """`workloads` is how many the whole run compares."""
        head, base = self.head, self.base
        names = head.key.op, head.key.entry, base.key.entry, head.workload.name
        reasons = [
            f"no time on the {side}: {one_line(trial.refusal[1], 200)}"
            for side, trial in (("head", head), ("base", base))
            if trial.refusal
        ]
        if reasons or len(self.ratios) < pairs:
            cut_short = f"only {len(self.ratios)} of {pairs} pairs of workers ran"
            return Decision(*names, "missing", message="; ".join(reasons) or cut_short)
        found = statistics.estimate(self.ratios, workloads)
        moved = f"the head ran on the {head.place} and the base on the {base.place}"
        return Decision(
            *names,
            statistics.outcome(found, threshold),
            *found,
            ratios=self.ratios,
            message=None if head.place == base.place else moved,
        )
