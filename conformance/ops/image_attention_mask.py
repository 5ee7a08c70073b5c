"""What `image_attention_mask` must do."""

from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Skipped
from portproof.conformance.authoring.compare import Violation, as_must, require, same, same_shape
from portproof.fixtures import image_attention_mask as fixtures
from portproof.fixtures import mask_passes
from portproof.fixtures.case import Case
from portproof.reference.image_attention_mask import image_attention_mask, masks_of_passes

op = Op(
    image_attention_mask,
    group="Embeddings",
    cases=fixtures.SMALL,
    read=results.bools,
    batched=("is_image",),
    sibling=fixtures.sibling,
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "causal-but-for-images",
    "A token sees those up to itself, and the tokens of one image all see each other.",
    fixtures.GLOBAL,
)
op.matches(
    "keeps-the-sliding-window",
    "In a local layer a token sees no further back than the window, and still all of its image.",
    fixtures.LOCAL,
)


@op.should("window-cuts-a-long-image", cases=fixtures.LONG_IMAGES)
def window_cuts_a_long_image(call: Call, case: Case) -> None:
    """In an image longer than the window, a token sees all ahead, and behind only the window. To
    see all of the image is a warning, and any other mask is a failure."""
    expected, unbounded = image_attention_mask(**case), image_attention_mask(case["is_image"], None)
    with as_must():
        mask = call(**case)
        if not np.array_equal(mask, expected | unbounded & unbounded.swapaxes(1, 2)):
            same(expected, mask)
    same(expected, mask)


@op.must("never-sees-a-later-image", cases=fixtures.SEVERAL_IMAGES)
def never_sees_a_later_image(call: Call, case: Case) -> None:
    """No token sees past the next text token, so an image never sees a later one."""
    mask, is_text = call(**case), ~case["is_image"]
    same_shape((*is_text.shape, is_text.shape[1]), mask.shape)
    text_so_far = is_text.cumsum(axis=1)
    for sample, query, key in np.argwhere(mask & (text_so_far[:, None] > text_so_far[..., None])):
        raise Violation(
            "a token sees past text that follows it",
            at=f"result[{sample}, {query}, {key}]",
            expected=False,
            actual=True,
        )


_READ_PASSES = results.fields(
    masks=lambda masks: [results.bools(mask) for mask in results.items(masks)],
    kept=lambda kept: None if kept is None else results.counts(kept),
)


def _require_own_masks(case: Case, masks: list[Any]) -> None:
    expected = masks_of_passes(**case)
    try:
        same(expected, masks, "masks")
    except Violation as violation:
        pairs = enumerate(zip(expected, masks, strict=False))
        wrong = next((number for number, pair in pairs if not np.array_equal(*pair)), 0)
        for earlier in reversed(range(wrong)):
            if np.array_equal(masks[wrong], expected[earlier]):
                violation.message = f"pass {wrong} ran with the mask of pass {earlier}"
                break
        raise


@op.must("each-pass-has-its-own-mask", cases=mask_passes.IN_TURN, facet="passes", read=_READ_PASSES)
def each_pass_has_its_own_mask(call: Call, case: Case) -> None:
    """Each forward pass sees its own mask, whatever images, text and decoding came before it."""
    _require_own_masks(case, call(**case).masks)


@op.must("images-span-pages", cases=mask_passes.LONG, facet="passes", read=_READ_PASSES)
def images_span_pages(call: Call, case: Case) -> None:
    """In a planned pass, an image that lies in several pages of the KV cache sees all of itself."""
    _require_own_masks(case, call(**case).masks)


@op.must("mask-plans-do-not-pile-up", cases=mask_passes.ENDLESS, facet="passes", read=_READ_PASSES)
def mask_plans_do_not_pile_up(call: Call, case: Case) -> None:
    """Over 32 passes with new images, the last 16 hold no more plans with masks than the first."""
    if (kept := call(**case).kept) is None:
        raise Skipped
    same_shape((len(case["passes"]),), (len(kept),), "kept")
    first, last = max(kept[: len(kept) // 2]), max(kept[len(kept) // 2 :])
    require(last <= first, "plans with masks pile up", expected=f"at most {first}", actual=last)
