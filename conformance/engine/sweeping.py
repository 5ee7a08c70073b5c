"""Runs a dense sweep through a worker, in batches, and judges every answer."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.backend import MANY
from portproof.adapters.host.environments import Progress
from portproof.adapters.protocol.messages import Declined, Trouble
from portproof.conformance.compare import Violation
from portproof.conformance.engine.caller import Caller, each_answer
from portproof.conformance.engine.options import Options
from portproof.conformance.engine.search import FULL, clause_seed
from portproof.conformance.engine.tally import Breach, Tally
from portproof.fixtures.case import Case
from portproof.reports.model import SweepRecord

_BATCH = 20_000
#: The most failing inputs that a results file lists.
_POINTS = 2000

Indices = NDArray[np.int64]


class Sweeper:
    """One clause's sweep, for one entry, through each of the functions that can answer it."""

    def __init__(self, caller: Caller, tally: Tally, options: Options, progress: Progress) -> None:
        self.tally, self.options, self.progress = tally, options, progress
        self.clause, self.op = caller.clause, caller.op
        sweeps = self.clause.sweeps(options.profile) if self.clause.sweeps else ()
        self.blocks = [block for block in sweeps if block.size]
        self.covered = [np.zeros(block.size, bool) for block in self.blocks]
        self.failed = [np.zeros(block.size, bool) for block in self.blocks]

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
            for start in range(0, share, _BATCH):
                if self.tally.new and (self.tally.new.lost_worker or self.options.no_shrink):
                    return
                self.progress(f"{self.clause.id}: {done:,} of {sum(shares):,} inputs")
                self._batch(caller, number, batch := chosen[start : start + _BATCH])
                done += len(batch)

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

    def _batch(self, caller: Caller, number: int, indices: Indices) -> None:
        block, tally, many = self.blocks[number], self.tally, caller.key.facet == MANY
        inputs = block.inputs(indices)
        if tally.avoided:
            indices = indices[[not tally.avoids(Case(arguments)) for arguments in inputs]]
            inputs = block.inputs(indices)
        if not inputs:
            return

        def broke(at: int, violation: Violation) -> bool:
            self.failed[number][indices[at]] = True
            return tally.record(Breach(Case(inputs[at]), violation, list(axes) if many else ()))

        axes = {name: axis[indices] for name, axis in block.columns.items()}
        caller.losses.require_few(caller.key)
        try:
            if block.build:
                batch = caller.session.sweep(caller.key, {}, {}, inputs)
            else:
                batch = caller.session.sweep(caller.key, axes, block.fixed)
            answers = each_answer(batch.values, len(inputs)) if many else batch.values
        except Declined as declined:
            tally.decline(declined, len(inputs))
            self.covered[number][indices] = True
        except (Trouble, Violation) as error:
            violation = caller.blame(error) if isinstance(error, Trouble) else error
            if many and caller.session.running and len(inputs) > 1 and not tally.new:
                for half in np.array_split(indices, 2):  # Find the input that is to blame.
                    if not tally.new:
                        self._batch(caller, number, half)
                if self.failed[number][indices].any():
                    return
                violation.when(f"in a batch of {len(inputs):,} inputs")
            tally.cases += 1
            if not broke(getattr(error, "index", 0), violation) and not many:
                self._batch(caller, number, indices)  # The known region is now avoided.
        else:
            if len(batch.others) < len(answers):
                caller.places.add(batch.place)
            self.covered[number][indices[: len(answers)]] = True
            tally.cases += len(answers)
            for at in self._doubtful(inputs, answers):
                if isinstance(other := batch.others.get(at), Declined):
                    tally.cases -= 1
                    tally.decline(other)
                elif other is not None:
                    broke(at, caller.blame(other, last=at == len(answers) - 1))
                else:
                    try:
                        caller.judge(Case(inputs[at]), self.clause.read(answers[at]))
                    except Violation as violation:
                        broke(at, violation)

    def _doubtful(self, inputs: Sequence[dict[str, Any]], answers: Sequence[Any]) -> Iterator[int]:
        """The inputs that need the op's own comparison, which is slow: all that are not plainly
        the reference's count or spans."""
        reference, read = self.op.reference, self.clause.read
        for at, (arguments, answer) in enumerate(zip(inputs, answers, strict=False)):
            try:
                value = answer if type(answer) is int else read(answer)
                if type(value) in (int, list) and value == reference(**arguments):
                    continue
            except (Violation, ValueError):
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
