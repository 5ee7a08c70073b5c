from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require
from portproof.conformance.ops._drafts import emitted, read_tokens, same_tokens
from portproof.conformance.ops._offsets import add_offsets_clause, in_last_slots
from portproof.fixtures import accept_draft_ids as fixtures
from portproof.fixtures.case import Case
from portproof.fixtures.draft_batches import few
from portproof.reference.accept_draft_ids import accept_draft_ids


def compare(case: Case, answer: Any) -> None:
    same_tokens(*accept_draft_ids(**case), answer)


op = Op(
    accept_draft_ids,
    group="Draft acceptance",
    cases=fixtures.DRAFTS,
    read=read_tokens,
    compare=compare,
    batched=("batch_slots",),
    sibling=fixtures.sibling,
    workloads=fixtures.WORKLOADS,
)
op.matches(
    "matches-reference",
    """Each request emits the target's tokens up to and including the first that differs from its
    draft, is its end id or is the bonus token.""",
)


def _is_cut_short(case: Case) -> bool:
    endless = case.but(end_ids=np.full_like(case["end_ids"], -1))
    return bool((accept_draft_ids(**case)[1] < accept_draft_ids(**endless)[1]).any())


def _has_placeholders(case: Case) -> bool:
    drafts = (case["draft_ids"][s, : case["draft_lengths"][s]] for s in case["batch_slots"])
    return any(-1 in draft for draft in drafts)


@op.must("nothing-follows-the-end-id", cases=few(fixtures.DRAFTS, _is_cut_short, 2**10))
def nothing_follows_the_end_id(call: Call, case: Case) -> None:
    """No token follows an end id, though the draft goes on and is right."""
    slots = case["batch_slots"]
    for request, tokens in enumerate(emitted(call(**case), len(slots))):
        end_id = case["end_ids"][slots[request]]
        require(
            end_id == -1 or end_id not in tokens[:-1],
            f"a token follows the end id {end_id}",
            at=f"ids[{request}]",
            actual=tokens,
        )


@op.must("rejects-placeholders", cases=few(fixtures.DRAFTS, _has_placeholders, 2**10))
def rejects_placeholders(call: Call, case: Case) -> None:
    """An id of −1 in a draft is never accepted, and never emitted."""
    slots = case["batch_slots"]
    for request, tokens in enumerate(emitted(call(**case), len(slots))):
        accepted = case["draft_ids"][slots[request], : len(tokens[:-1])]
        require(
            -1 not in accepted and -1 not in tokens,
            "a placeholder was accepted",
            at=f"ids[{request}]",
            actual=tokens,
        )


def _far_slots(limit: int) -> Iterator[Case]:
    draft = list(range(1, 16))
    yield in_last_slots(fixtures.one(draft, [*draft[:9], *[99] * 7]), "draft_ids", limit)


add_offsets_clause(op, _far_slots)
