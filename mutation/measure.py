"""The two kinds of run: measuring an op, and trying a sample of what was caught again."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Sequence

from mutation import record
from mutation.record import Measured
from mutation.subjects import SUBJECTS
from mutation.trial import Trials


def measure(kind: str, op: str, most: int | None, fresh: bool) -> None:
    """Record the outcome of an op's mutants, or of a seeded sample of `most`.

    Unless `fresh`, what was caught or explained is not tried again while its source is the same.
    """
    if (subject := SUBJECTS[kind](op)) is None:
        return
    before = record.load(kind).get(op, Measured())
    groups, trials = record.equivalents(), None
    explained = {name for name in subject.mutants if any(g.covers(kind, op, name) for g in groups)}
    outcomes = {} if fresh or before.digest != subject.digest else dict(before.outcomes)
    # In this order, what a run has saved when it is cut short is a fair sample too.
    for name in _shuffled(subject.mutants, op)[:most]:
        if name in outcomes and (name in explained or not outcomes[name].missed):
            continue
        trials, old = trials or Trials(subject.backend, op), before.outcomes.get(name)
        outcomes[name] = outcome = trials.run(subject.mutants[name], old.clause if old else None)
        if outcome.missed and name not in explained:
            print(f"  {outcome}: {name}", flush=True)
        in_order = {name: outcomes[name] for name in subject.mutants if name in outcomes}
        record.save(kind, op, Measured(subject.digest, len(subject.mutants), in_order))
    caught = sum(outcome.caught for outcome in outcomes.values())
    print(f"{kind} {op}: {caught} caught of {len(outcomes)} tried", flush=True)


def sample(kind: str, ops: Sequence[str], size: int, seed: int) -> bool:
    """Whether `size` of the mutants on record as caught, spread over the ops, are caught still."""
    measured = {op: one for op, one in record.load(kind).items() if op in ops}
    order = _shuffled(measured, f"{seed}")
    tried = lost = 0
    for place, op in enumerate(order[:size]):
        if (subject := SUBJECTS[kind](op)) is None:
            continue
        outcomes, trials = measured[op].outcomes, Trials(subject.backend, op)
        caught = (name for name in subject.mutants if name in outcomes and outcomes[name].caught)
        for name in _shuffled(caught, f"{seed}")[: len(range(place, size, len(order)))]:
            outcome = trials.run(subject.mutants[name], outcomes[name].clause)
            tried, lost = tried + 1, lost + (not outcome.caught)
            if not outcome.caught:
                print(f"  {op}, no longer caught ({outcome}): {name}", flush=True)
    print(f"{kind}: {tried - lost} caught of a sample of {tried}", flush=True)
    return tried > 0 and not lost


def _shuffled(names: Iterable[str], seed: str) -> list[str]:
    """An order in which a name keeps its place among the others when some come or go."""
    return sorted(names, key=lambda name: hashlib.sha256(f"{seed} {name}".encode()).digest())
