"""What `merge_multimodal` must do."""

from __future__ import annotations

from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.compare import same
from portproof.fixtures import merge_multimodal as fixtures
from portproof.fixtures.case import Case
from portproof.reference.merge_multimodal import merge_multimodal


def _compare(case: Case, merged: Any) -> None:
    same(merge_multimodal(**case), results.floats(case["text_embeds"].dtype)(merged))


op = Op(
    merge_multimodal,
    group="Embeddings",
    cases=fixtures.PROMPTS,
    compare=_compare,
    requests=fixtures.requests,
    sibling=fixtures.sibling,
    independent=("text_embeds", "token_types", "items"),
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "fills-the-placeholders",
    "Each item's rows stand at its placeholders, in order, and text rows are left as they were.",
    fixtures.IMAGES,
)
op.matches(
    "copies-rather-than-blends",
    "What lay under a placeholder has no effect, and NaN or infinity in one row reaches no other.",
    fixtures.EXTREMES,
)
op.matches(
    "keeps-the-order-of-modalities",
    "Items of different types in one prompt each reach their own placeholders.",
    fixtures.MIXED,
)
op.matches(
    "separates-alternating-items",
    "A video and its sound each reach their own placeholders, though these alternate.",
    fixtures.ALTERNATING,
)
op.refuses(
    "refuses-a-count-mismatch",
    "A number of rows that differs from the number of placeholders is refused.",
    fixtures.BAD,
)
