"""The clauses that every op has.

Each one calls the backend in several ways, such as twice in a row, or alone and then in a batch,
and requires a right answer every time.

A port that is simply wrong on a case is wrong in all those ways. It would mislead to say that it
"does not repeat", so that case is skipped here and left to a clause such as `matches-reference`.
It is skipped only if that clause is part of the run and has broken, or is known to.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN
from portproof.adapters.process.protocol.messages import Mode
from portproof.adapters.process.protocol.values import arrays_in
from portproof.conformance.authoring.clause import Call, Clause, Op, Refused, Skipped
from portproof.conformance.authoring.compare import Violation, as_must, same
from portproof.conformance.ops._malformed import malformed
from portproof.fixtures.case import Case, Cases, Profile
from portproof.reports.format.model import Level

#: How many of the op's fixed cases each of these clauses takes, and the most bytes in one.
_TAKEN = {"quick": 10, "full": 100}
_LARGEST = {"quick": 2**20, "full": 2**25}
#: The most bytes in a case whose arguments are changed one at a time.
_SMALL = 2**12
#: A batch is checked against this many of its requests, from both ends.
_ALONE = 4

#: A circumstance, the case, and the result or violation that came of it.
Trial = tuple[str, Case, Any]


def add_common_clauses(op: Op) -> None:
    cases = Cases(partial(_spread, op.cases), op.cases.drawn, draws=5)

    def add(id: str, level: Level, check: Any, cases: Cases = cases, gpu: bool = False) -> None:
        sentence = " ".join(check.__doc__.split())
        clause = Clause(f"{op.name}.{id}", level, sentence, partial(check, op), cases, op.read)
        op.add(replace(clause, common=True, needs_gpu=gpu))

    every_kind = replace(cases, fixed=partial(_of_every_clause, op))
    add("leaves-inputs-unchanged", "must", _leaves_inputs_unchanged, every_kind)
    add("repeats", "must", _repeats)
    add("nothing-leaks", "must", _nothing_leaks)
    add("result-outlives-the-next-call", "should", _result_outlives, replace(cases, drawn=None))
    if requests := op.requests:
        batches = op.cases.where(lambda case: len(requests(case)) > 1)
        spread = replace(cases, fixed=partial(_spread, batches))
        add("ignores-batch-neighbours", "must", _ignores_batch_neighbours, spread)
    if op.takes_arrays:
        add("takes-strided-inputs", "must", _takes_strided_inputs)
        add("takes-misaligned-inputs", "must", _takes_misaligned_inputs)
        add("works-on-a-side-stream", "should", _works_on_a_side_stream, gpu=True)
        add("replays-in-a-graph", "should", _replays_in_a_graph, gpu=True)
    if hasattr(op.reference, "require_shapes"):
        sentence = (
            "An array of the wrong rank, or whose shape disagrees with another's, is refused."
        )
        op.refuses("refuses-malformed-arrays", sentence, Cases(partial(malformed, op)), "should")
        op.clauses[-1] = replace(op.clauses[-1], common=True)


def _leaves_inputs_unchanged(op: Op, call: Call, case: Case) -> None:
    """A call leaves its inputs as they were."""
    try:
        changed = call.answer(**case).changed
    except Violation as violation:
        _judge(op, call, [("on a plain call", case, violation)])
    else:
        if changed:
            raise Violation(f"the call changed its input {' and '.join(changed)}")


def _repeats(op: Op, call: Call, case: Case) -> None:
    """A repeated call gives the same answer."""
    first, second = call.in_turn([case, case])
    _judge(op, call, [("on the first call", case, first), ("on the second call", case, second)])


def _nothing_leaks(op: Op, call: Call, case: Case) -> None:
    """Nothing leaks from one call into the next, though shapes and buffers stay the same."""
    others = list(_others(op, call, case))
    if not others:
        raise Skipped
    steps = [case, *others, case]
    words = ["on the first call", *["after a call on other input"] * len(others), "back again"]
    trials = list(zip(words, steps, call.in_turn(steps), strict=True))
    # A wrong entry may be right on some inputs, so each input is judged against itself.
    _judge(op, call, [trials[0], trials[-1]])
    for trial in trials[1:-1]:
        if violation := _wrong(op, trial):
            if (
                op.sibling
                and not isinstance(trial[2], Violation)
                and _equal(trial[2], trials[0][2])
                and not call.known_to_fail(trial[1])
            ):
                raise violation
            _judge(op, call, [trial, _try(call, "in new buffers", trial[1])])
    _change_one_at_a_time(op, call, case, others[0])


def _change_one_at_a_time(op: Op, call: Call, case: Case, sibling: Case) -> None:
    """A cache whose key leaves out one argument shows only when that argument alone changes."""
    if not op.independent or sum(array.nbytes for array in arrays_in(case)) > _SMALL:
        return
    steps = [case]
    for name in op.independent:
        steps.append(steps[-1].but(**{name: sibling[name]}))
    for name, step, result in zip(op.independent, steps[1:], call.in_turn(steps)[1:], strict=True):
        if _wrong(op, trial := (f"after a call that differed only in {name}", step, result)):
            _judge(op, call, [trial, _try(call, "in new buffers", step)])


def _result_outlives(op: Op, call: Call, case: Case) -> None:
    """A result is still right after the next call, which does not write over it."""
    if (other := next(_others(op, call, case), None)) is None:
        raise Skipped
    late, _ = call.in_turn([case, other], "held")
    if violation := _wrong(op, ("when read after the next call", case, late)):
        _require_right(op, call, case)
        raise violation


def _ignores_batch_neighbours(op: Op, call: Call, case: Case) -> None:
    """A request's result does not depend on its neighbours in the batch."""
    requests = list(op.requests(case)) if op.requests else []
    if len(requests) < 2:
        raise Skipped
    whole = _try(call, "in the batch, though not alone", case)
    if len(requests) > _ALONE and not _wrong(op, whole):
        requests = requests[: _ALONE // 2] + requests[-_ALONE // 2 :]
    alone = [_try(call, "for a request alone", one) for one in requests]
    worst = next((trial for trial in alone if _wrong(op, trial)), alone[0])
    trials = [whole, worst]
    if op.batched:
        backwards = _backwards(op, case)
        trials.append(_try(call, "with the batch reversed", backwards))
    _judge(op, call, trials)


def _takes_strided_inputs(op: Op, call: Call, case: Case) -> None:
    """Strided and transposed inputs are answered correctly, or refused."""
    _in_layouts(op, call, case, ["strided", "transposed"])


def _takes_misaligned_inputs(op: Op, call: Call, case: Case) -> None:
    """Inputs that start one element past an aligned address are answered correctly, or refused."""
    _in_layouts(op, call, case, ["misaligned", "misaligned-even", "misaligned-odd"])


def _works_on_a_side_stream(op: Op, call: Call, case: Case) -> None:
    """On a GPU, the call works on the caller's stream. A wrong answer there is a failure."""
    _with_new_contents(op, call, case, "side-stream", "on a side stream")


def _replays_in_a_graph(op: Op, call: Call, case: Case) -> None:
    """On a GPU, the call can be captured in a CUDA graph and replayed on new contents. If it is
    captured, a wrong answer is a failure."""
    _with_new_contents(op, call, case, "graph", "replayed from a graph")


def _in_layouts(op: Op, call: Call, case: Case, modes: Sequence[Mode]) -> None:
    _require_right(op, call, case)
    for mode in modes:
        (result,), kind = call.in_turn([case], mode), mode.partition("-")[0]
        if isinstance(result, Refused):
            call.notes[kind] = f"refuses {kind} inputs"
        elif violation := _wrong(op, (f"with {kind} inputs", case, result)):
            raise violation


def _with_new_contents(op: Op, call: Call, case: Case, mode: Mode, words: str) -> None:
    """A graph holds on to scalars and prepared weights, so only the other arrays may change."""
    kept = [
        name for name in case if name in call.weights or next(arrays_in(case[name]), None) is None
    ]
    others = (o for o in _others(op, call, case) if all(_equal(o[n], case[n]) for n in kept))
    if (other := next((o for o in others if not _equal(o, case)), None)) is None:
        raise Skipped
    _require_right(op, call, case)
    _require_right(op, call, other)
    for step, result in zip([case, other], call.in_turn([case, other], mode), strict=True):
        if violation := _wrong(op, (words, step, result)):
            violation.is_must = violation.kind == "wrong"
            raise violation


def _require_right(op: Op, call: Call, case: Case) -> None:
    with as_must():
        _judge(op, call, [_try(call, "on a plain call", case)])


def _others(op: Op, call: Call, case: Case) -> Iterator[Case]:
    """Valid cases to put between two calls on this one."""
    if op.sibling is None:
        if "others" not in call.memo:
            call.memo["others"] = _spread(op.cases, "quick")
        others = [other for other in call.memo["others"] if not _equal(other, case)]
        yield from others[len(others) // 3 :: max(1, len(others) // 3)][:2]
        return
    yield Case(op.sibling(case, np.random.default_rng(0)))
    if call.weights and op.batched and len(case[op.batched[0]]) > 1:
        yield case
        yield _backwards(op, case)


def _try(call: Call, words: str, case: Case) -> Trial:
    (result,) = call.in_turn([case])
    return words, case, result


def _judge(op: Op, call: Call, trials: Sequence[Trial]) -> None:
    violations = [found for trial in trials if (found := _wrong(op, trial))]
    if len(violations) == len(trials) and call.excuses(trials[0][1]):
        raise Skipped
    if violations:
        raise violations[0]


def _wrong(op: Op, trial: Trial) -> Violation | None:
    words, case, result = trial
    if not isinstance(result, Violation):
        try:
            op.compare(case, result)
        except Violation as violation:
            return violation.when(words)
        return None
    return result if result.message.startswith(words) else result.when(words)


def _backwards(op: Op, case: Case) -> Case:
    return op.take(case, range(len(case[op.batched[0]]))[::-1])


def _spread(cases: Cases, profile: Profile) -> list[Case]:
    """Cases at even steps through the fixed ones, leaving out the very large."""
    small = [
        case
        for case in cases.each(profile)
        if sum(array.nbytes for array in arrays_in(case)) <= _LARGEST[profile]
    ]
    steps = np.linspace(0, len(small) - 1, min(len(small), _TAKEN[profile]))
    return [small[round(step)] for step in steps]


def _of_every_clause(op: Op, profile: Profile) -> Iterator[Case]:
    """An input may be written to only when it needs cleaning, as when it holds a NaN."""
    yield from _spread(op.cases, profile)
    own = (c for c in op.clauses if not (c.common or c.refusal) and c.facet == MAIN)
    sets = {clause.cases.fixed: clause.cases for clause in own if clause.level == "must"}
    for cases in sets.values() if op.takes_arrays else ():
        if cases.fixed != op.cases.fixed:
            yield from (case for case in _spread(cases, "quick") if case.valid is None)


def _equal(one: Any, other: Any) -> bool:
    try:
        same(one, other)
    except Violation:
        return False
    return True
