from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, require, same, same_shape
from portproof.conformance.ops._drafts import counted, emitted, same_tokens
from portproof.conformance.ops._offsets import add_offsets_clause, in_last_slots
from portproof.fixtures import accept_draft_paths as fixtures
from portproof.fixtures.case import Case
from portproof.fixtures.draft_batches import few
from portproof.reference.accept_draft_paths import accept_draft_paths, accept_with


def compare(case: Case, answer: Any) -> None:
    """One of the allowed rules for a path's last token must explain the whole batch."""
    requests, depth = len(case["batch_slots"]), case["paths"].shape[2]
    same_shape((requests, depth), answer.ids.shape, "ids")
    for name in ("lengths", "best_paths", "finished"):
        same_shape((requests,), getattr(answer, name).shape, name)
    misses: list[tuple[int, Violation]] = []
    for untested_from in (None, depth, 1):
        ids, lengths, best_paths, finished = accept_with(**case, untested_from=untested_from)
        try:
            same_tokens(ids, lengths, answer)
            same(best_paths, answer.best_paths, "best_paths")
            same(finished, answer.finished, "finished")
        except Violation as violation:
            wrong = (counted(ids, lengths) != counted(answer.ids, answer.lengths)).any(axis=1)
            misses.append((int((wrong | (finished != answer.finished)).sum()), violation))
        else:
            return
    raise min(misses, key=lambda miss: miss[0])[1]


op = Op(
    accept_draft_paths,
    group="Draft acceptance",
    cases=fixtures.TREES,
    read=results.fields(
        ids=results.ints, lengths=results.ints, best_paths=results.ints, finished=results.bools
    ),
    compare=compare,
    batched=("batch_slots",),
    sibling=fixtures.sibling,
    workloads=fixtures.WORKLOADS,
)
op.matches(
    "matches-reference",
    """The path that yields the most tokens before any end id wins, the lowest index breaks a tie,
    and a row of −1 is skipped.""",
)


@op.must("stays-on-its-path", cases=few(fixtures.TREES, lambda c: -1 in c["paths"], 2**10))
def stays_on_its_path(call: Call, case: Case) -> None:
    """The tokens are the target's along the chosen path, and padding never yields one."""
    answer, slots = call(**case), case["batch_slots"]
    same_shape(slots.shape, answer.best_paths.shape, "best_paths")
    for request, tokens in enumerate(emitted(answer, len(slots))):
        rows, best = case["paths"][slots[request]], answer.best_paths[request]
        require(
            0 <= best < len(rows) and rows[best, 0] == 0,
            "the chosen row is not a path",
            at=f"best_paths[{request}]",
            actual=best,
        )
        along = case["target_ids"][slots[request], rows[best][rows[best] != -1]].tolist()
        require(
            tokens == along[: len(tokens)],
            f"the tokens leave path {best}",
            at=f"ids[{request}]",
            expected=along,
            actual=tokens,
        )


def _far_slots(limit: int) -> Iterator[Case]:
    draft, paths = list(range(1, 16)), [[0, node, -1] for node in range(4, 9)] + [[0, 1, 2]]
    yield in_last_slots(fixtures.one(draft, [*draft, 99], paths), "draft_ids", limit)


add_offsets_clause(op, _far_slots)
