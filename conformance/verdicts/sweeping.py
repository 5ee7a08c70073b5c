"""Runs a dense sweep through a worker, in batches, and judges every answer."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.backend import MANY
from portproof.adapters.process.host.environments import Progress
from portproof.adapters.process.protocol.messages import Declined, Trouble
from portproof.adapters.signals import noting_races
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.known import Known
from portproof.conformance.verdicts.caller import FEW_NUMBERS, Caller, each_answer
from portproof.conformance.verdicts.options import Options
from portproof.conformance.verdicts.search import FULL, clause_seed
from portproof.conformance.verdicts.tally import Breach, Tally
from portproof.fixtures.case import Case, Sweep
from portproof.reports.format.model import SweepRecord

_BATCH = 20_000
#: A batch whose results have more numbers than this for each input is sent in parts.
_NUMBERS_AN_INPUT = 256
#: The most failing inputs that a results file lists.
_POINTS = 2000

Indices = NDArray[np.int64]


class Sweeper:
    """One clause's sweep, for one entry, through each of the functions that can answer it."""

    def __init__(
        self,
        caller: Caller,
        tally: Tally,
        options: Options,
        progress: Progress,
        blocks: Iterable[Sweep] | None = None,
    ) -> None:
        """`blocks` take the place of the clause's own."""
        self.tally, self.options, self.progress = tally, options, progress
        self.clause, self.op = caller.clause, caller.op
        if blocks is None:
            blocks = self.clause.sweeps(options.profile) if self.clause.sweeps else ()
        self.blocks = [block for block in blocks if block.size]
        #: For each input of each block: whether it was sent, and whether it broke.
        self.covered = [np.zeros(block.size, bool) for block in self.blocks]
        self.failed = [np.zeros(block.size, bool) for block in self.blocks]
        #: Why an input got no verdict, by its block and its place there.
        self.unanswered: dict[tuple[int, int], Skipped | Declined] = {}
        #: Is told of each breach, with the input's place in its block and what explains it.
        self.on_breach: Callable[[int, Breach, Known | None], None] = lambda *breach: None

    def run(self, caller: Caller, limit: int | None) -> None:
        """Send the sweep, or `limit` inputs of it, or ten times that in the full profile."""
        if limit is not None and self.options.profile == "full":
            limit *= FULL
        limit = min(filter(None, [limit, self.options.sweep_limit]), default=None)
        random = np.random.default_rng(clause_seed(self.options, self.clause.id))
        shares = _shares([block.size for block in self.blocks], limit)
        done = 0
        for number, (block, share) in enumerate(zip(self.blocks, shares, strict=True)):
            if caller.key.facet == MANY and block.build:
                continue
            chosen = np.arange(share)
            if share < block.size:
                chosen = np.sort(random.choice(block.size, share, replace=False))
            for start in range(0, len(chosen), _BATCH):
                self.progress(f"{self.clause.id}: {done:,} of {sum(shares):,} inputs")
                self._all_of(caller, number, batch := chosen[start : start + _BATCH])
                done += len(batch)

    def each(self, caller: Caller) -> None:
        """Put the inputs to the clause's own check, one at a time."""
        for number, block in enumerate(self.blocks):
            for index in range(min(block.size, self.options.sweep_limit or block.size)):
                self.progress(f"{self.clause.id}: {index:,} of {block.size:,} inputs")
                case = Case(block.inputs(np.array([index]))[0])
                if not self.tally.avoids(case):
                    self._alone(caller, number, index, case)

    def record(self) -> SweepRecord:
        failing = [n for n, failed in enumerate(self.failed) if failed.any()]
        axes = list(self.blocks[failing[0]].columns) if failing else []
        points = [
            np.stack([axis[self.failed[n]] for axis in self.blocks[n].columns.values()], axis=1)
            for n in failing
            if list(self.blocks[n].columns) == axes
        ]
        every = np.unique(np.concatenate(points), axis=0) if points else np.empty((0, 0), int)
        return SweepRecord(
            size=sum(block.size for block in self.blocks),
            sampled=not all(covered.all() for covered in self.covered),
            failed=int(sum(failed.sum() for failed in self.failed)),
            axes=axes,
            points=every[:: -(-len(every) // _POINTS) or 1].tolist(),
        )

    def _all_of(self, caller: Caller, number: int, indices: Indices) -> None:
        tally = self.tally
        while len(indices) and not tally.ended_at:
            if tally.is_broken and self.options.no_shrink and not tally.exhaustive:
                return
            if tally.avoided:
                inputs = self.blocks[number].inputs(indices)
                indices = indices[[not tally.avoids(Case(arguments)) for arguments in inputs]]
            indices = self._batch(caller, number, indices) if len(indices) else indices

    def _batch(self, caller: Caller, number: int, indices: Indices) -> Indices:
        """Send these inputs. Returns those that must be sent again."""
        block, many = self.blocks[number], caller.key.facet == MANY
        inputs = block.inputs(indices)
        axes = {name: axis[indices] for name, axis in block.columns.items()}
        most = FEW_NUMBERS + _NUMBERS_AN_INPUT * len(inputs)
        caller.losses.require_few(caller.key)
        caller.called.add(caller.key.facet)
        try:
            with noting_races() as races:
                if block.build:
                    batch = caller.session.sweep(caller.key, {}, {}, inputs, most)
                else:
                    batch = caller.session.sweep(caller.key, axes, block.fixed, most=most)
            if raced := self.tally.races.violation(races):
                raced.when(f"in a batch of {len(indices):,} inputs")
                breach = Breach(Case(inputs[0]), raced, self._swept(caller, number))
                self._note(number, indices[0], breach)
            if many and batch.others:
                for at, declined in batch.others.items():
                    self._decline(number, indices[at], declined)
                return np.delete(indices, list(batch.others))
            answers = each_answer(batch.values, len(inputs)) if many else batch.values
        except (Trouble, Violation) as error:
            return self._broke_whole(caller, number, indices, error)
        if len(batch.others) < len(answers):
            caller.places.add(batch.place)
        self.covered[number][indices[: len(answers)]] = True
        if self.op.foresee:
            self.op.foresee(inputs[: len(answers)])
        doubtful = list(self._doubtful(inputs, answers))
        self.tally.cases += len(answers) - len(doubtful)
        for at in doubtful:
            outcome, last = batch.others.get(at, answers[at]), at == len(answers) - 1
            self._judge(caller, number, indices[at], Case(inputs[at]), outcome, last)
        return indices[len(answers) :]

    def _judge(
        self, caller: Caller, number: int, index: int, case: Case, outcome: Any, last: bool
    ) -> None:
        """One input whose answer is not plainly right."""
        if isinstance(outcome, Declined):
            return self._decline(number, index, outcome)
        try:
            if isinstance(outcome, Trouble):
                if outcome.kind == "large":
                    return self._alone(caller, number, index, case)
                if not self.clause.compares:  # Raises `Skipped` if the reference has no answer.
                    self.op.reference(**case)
                raise caller.blame(outcome, last=last)
            caller.judge(case, outcome := self.clause.read(outcome))
        except Skipped as skipped:
            self.unanswered[number, int(index)] = Skipped(str(skipped))
            return None
        except Violation as violation:
            if not (self.clause.compares or violation.halts):
                return self._alone(caller, number, index, case)
            seen = caller.symptom(case, violation, outcome)
            self._note(number, index, Breach(case, violation, self._swept(caller, number), seen))
        self.tally.cases += 1
        return None

    def _alone(self, caller: Caller, number: int, index: int, case: Case) -> None:
        """Put one input to the clause's own check."""
        tally, caller.swept = self.tally, self._swept(caller, number)
        breach = tally.attempt(caller, case)
        self.covered[number][index] = True
        if tally.last_unanswered:
            self.unanswered[number, int(index)] = tally.last_unanswered
        if breach:
            self._note(number, index, breach)

    def _broke_whole(
        self, caller: Caller, number: int, indices: Indices, error: Trouble | Violation
    ) -> Indices:
        """A batch gave no answers. Find the input that is to blame, and return those after it."""
        tally, many = self.tally, caller.key.facet == MANY
        violation = caller.blame(error) if isinstance(error, Trouble) else error
        at = 0 if many else getattr(error, "index", 0)
        case = Case(self.blocks[number].inputs(indices[at : at + 1])[0])
        if many and caller.session.running:
            if len(indices) == 1 and getattr(error, "kind", None) == "large":
                self._alone(caller, number, indices[0], case)
                return indices[:0]
            if len(indices) > 1:
                for half in np.array_split(indices, 2):
                    if tally.exhaustive or not tally.is_broken:
                        self._all_of(caller, number, half)
                too_large = getattr(error, "kind", None) == "large"
                if (
                    too_large
                    or self.failed[number][indices].any()
                    or not self.covered[number][indices].all()
                ):
                    return indices[:0]
                violation.when(f"in a batch of {len(indices):,} inputs")
        breach = Breach(case, violation, self._swept(caller, number))
        if tally.exhaustive or tally.explanation(breach):  # The answers before it were lost.
            self._all_of(caller, number, indices[:at])
        tally.cases += 1
        self._note(number, indices[at], breach)
        return indices[:0] if many and caller.session.running else indices[at + 1 :]

    def _note(self, number: int, index: int, breach: Breach) -> None:
        self.covered[number][index] = self.failed[number][index] = True
        known = self.tally.explanation(breach)
        self.tally.record(breach, known)
        self.on_breach(int(index), breach, known)

    def _decline(self, number: int, index: int, declined: Any) -> None:
        self.covered[number][index], self.unanswered[number, int(index)] = True, declined
        self.tally.decline(declined)

    def _swept(self, caller: Caller, number: int) -> list[str]:
        return list(self.blocks[number].columns) if caller.key.facet == MANY else []

    def _doubtful(self, inputs: Sequence[dict[str, Any]], answers: Sequence[Any]) -> Iterator[int]:
        """The inputs that need the op's own comparison, which is slow: all that are not plainly
        the reference's count or spans."""
        reference, read = self.op.reference, self.clause.read
        for at, (arguments, answer) in enumerate(zip(inputs, answers, strict=False)):
            try:
                value = answer if type(answer) is int else read(answer)
                if (
                    answer is not None
                    and type(value) in (int, list)
                    and value == reference(**arguments)
                ):
                    continue
            except (Skipped, Violation, ValueError):
                pass
            yield at


def _shares(sizes: Sequence[int], limit: int | None) -> list[int]:
    """An equal share of the limit for each block, with what the small ones leave passed on."""
    shares = list(sizes)
    if limit is not None:
        for place, number in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
            shares[number] = min(sizes[number], max(1, limit // (len(sizes) - place)))
            limit -= shares[number]
    return shares
