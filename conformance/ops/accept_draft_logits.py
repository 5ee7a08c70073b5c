from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Refused
from portproof.conformance.authoring.compare import require
from portproof.conformance.ops import _sampling as sampling
from portproof.conformance.ops._drafts import emitted, read_tokens, require_lengths
from portproof.conformance.ops._offsets import add_offsets_clause, in_last_slots
from portproof.fixtures import accept_draft_logits as fixtures
from portproof.fixtures import draft_samples
from portproof.fixtures.case import Case
from portproof.fixtures.draft_batches import few, named
from portproof.reference.accept_draft_logits import accept_draft_logits


def compare(case: Case, answer: Any) -> None:
    """Without draws in the case, any result does that some draws would give."""
    batch = sampling.Batch(case)
    sampling.require_decisions(batch, answer.lengths, case.get("accept_draws"))
    sampling.require_tokens(batch, answer, case.get("sample_draws"))


op = Op(
    accept_draft_logits,
    group="Draft acceptance",
    cases=fixtures.DRAFTS,
    read=read_tokens,
    compare=compare,
    batched=("batch_slots",),
    sibling=fixtures.sibling,
    sufficient_facets=("sampled", "lengths"),
    workloads=fixtures.WORKLOADS,
)
op.matches(
    "matches-reference",
    """Tokens are accepted while `draw < p / q`, and one more is sampled from `max(p − q, 0)` or
    after the whole draft from p. A draw within rounding of a threshold may fall either way.""",
)


def _offers_the_impossible(case: Case) -> bool:
    batch = sampling.Batch(case)
    return bool((batch.drafted & (batch.p == 0)).any())


@op.must("rejects-the-impossible", cases=few(fixtures.DRAFTS, _offers_the_impossible, 2**12))
def rejects_the_impossible(call: Call, case: Case) -> None:
    """A token with p = 0, or an id of −1, is never accepted, even on a draw of exactly 0."""
    sampling.require_decisions(sampling.Batch(case), call(**case).lengths, None)


def _without_sample_draws(case: Case) -> Case:
    rest = Case({name: value for name, value in case.items() if name != "sample_draws"})
    return named(case.name or "", rest, case.tag)


_ACCEPT_DRAWS = replace(
    fixtures.DRAFTS,
    fixed=lambda profile: map(_without_sample_draws, fixtures.DRAFTS.fixed(profile)),
    drawn=None,
)


@op.must("lengths-follow-the-draws", cases=_ACCEPT_DRAWS, facet="lengths", read=results.ints)
def lengths_follow_the_draws(call: Call, case: Case) -> None:
    """A sampler that takes only the acceptance draws accepts tokens while `draw < p / q`."""
    sampling.require_decisions(sampling.Batch(case), call(**case), case["accept_draws"])


@op.must("samples-are-possible", cases=draft_samples.VARIED, facet="sampled", read=read_tokens)
def samples_are_possible(call: Call, case: Case) -> None:
    """A sampler that makes its own draws returns only what some draws would give."""
    compare(case, call(**case))


@op.must("samples-follow-the-target", cases=draft_samples.ALIKE, facet="sampled", read=read_tokens)
def samples_follow_the_target(call: Call, case: Case) -> None:
    """A sampler that makes its own draws accepts at the rate `min(1, p / q)`, and its output
    follows p. A right one fails a case less than once in 10^9 tries."""
    tables = Case({name: value for name, value in case.items() if name != "seeds"})
    answers = [call(**tables, seed=seed) for seed in case["seeds"]]
    for answer in answers:
        compare(tables, answer)
    pooled = tables.but(batch_slots=np.tile(tables["batch_slots"], len(answers)))
    joined = [np.concatenate(parts) for parts in zip(*answers, strict=True)]
    sampling.require_frequencies(sampling.Batch(pooled), read_tokens(joined))
    call.memo["most"] = max(call.memo.get("most", 0), len(pooled["batch_slots"]))
    call.notes["requests"] = f"frequencies over as many as {call.memo['most']:,} requests"


def _stays_in_the_vocabulary(call: Call, case: Case) -> None:
    try:
        answer = call(**case)
    except Refused:
        return
    vocabulary = case["target_probs"].shape[2]
    require_lengths(answer.lengths, case["draft_lengths"][case["batch_slots"]])
    for request, tokens in enumerate(emitted(answer, len(case["batch_slots"]))):
        known = all(0 <= token < vocabulary for token in tokens)
        require(known, f"an id is not under {vocabulary}", at=f"ids[{request}]", actual=tokens)


@op.should("nan-gives-a-real-token", cases=fixtures.NAN_ROWS)
def nan_gives_a_real_token(call: Call, case: Case) -> None:
    """A target row of NaN is refused, or still gives ids that lie in the vocabulary."""
    _stays_in_the_vocabulary(call, case)


@op.should(
    "nan-samples-a-real-token", cases=fixtures.SEEDED_NAN_ROWS, facet="sampled", read=read_tokens
)
def nan_samples_a_real_token(call: Call, case: Case) -> None:
    """A sampler that makes its own draws refuses a target row of NaN, or gives valid ids."""
    _stays_in_the_vocabulary(call, case)


def _far_slots(limit: int) -> Iterator[Case]:
    if limit == 2**31:
        yield in_last_slots(fixtures.one_hot(1), "target_probs", limit, "vllm#48055")
    # With q read as zeros this draft would be accepted, and with p as zeros no token has weight.
    rejected = fixtures.one_hot(1, "float16")
    rejected["target_probs"][0, 0, 1:3] = 0.25, 0.75
    yield in_last_slots(rejected, "draft_probs", limit)


add_offsets_clause(op, _far_slots)
