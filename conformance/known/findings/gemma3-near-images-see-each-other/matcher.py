from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import image_lengths, joins_image_tokens

KNOWN = [
    Known(
        "image_attention_mask.never-sees-a-later-image",
        also=[
            "image_attention_mask.causal-but-for-images",
            "image_attention_mask.keeps-the-sliding-window",
        ],
        case="#.#.#",
        region=lambda is_image: any(
            len(images) > 1 or sum(images) > 257 for images in image_lengths(is_image)
        ),
        kind="wrong",
        symptom=lambda actual, is_image, sliding_window: joins_image_tokens(
            actual, is_image, sliding_window, 256
        ),
    ),
]
