"""What `image_attention_mask` must do."""

from __future__ import annotations

import numpy as np

from portproof.conformance import results
from portproof.conformance.clause import Call, Op
from portproof.conformance.compare import Violation, same_shape
from portproof.fixtures import image_attention_mask as fixtures
from portproof.fixtures.case import Case
from portproof.reference.image_attention_mask import image_attention_mask

op = Op(
    image_attention_mask,
    group="Embeddings",
    cases=fixtures.SMALL,
    read=results.bools,
    batched=("is_image",),
    sibling=fixtures.sibling,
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
