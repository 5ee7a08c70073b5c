"""A server that sizes a prompt by `_get_num_multimodal_tokens` reserves as little as a fifth
of it."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reference.gemma3_image_tokens import TOKENS_PER_VIEW, gemma3_image_tokens
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "gemma3-estimate-ignores-crops",
    "The token estimate leaves out pan-and-scan crops",
    "transformers",
    grade="stated-limit",
    model="Gemma 3",
    model_types=["gemma3"],
)


def has_crops(sizes: list[list[int]], pan_and_scan: bool) -> bool:
    """Whether Gemma 3 crops any of the images."""
    return max(gemma3_image_tokens(sizes, pan_and_scan)) > TOKENS_PER_VIEW


KNOWN = [
    Known(
        "gemma3_image_tokens.matches-reference",
        entry="estimator",
        also=["gemma3_image_tokens.every-size"],
        case={"sizes": [[256, 511]], "pan_and_scan": True},
        region=has_crops,
        kind="wrong",
        symptom=lambda actual, sizes: actual == [256] * len(sizes),
    ),
    Known(
        "image_tokens.follows-options",
        entry="estimator",
        models=["gemma3", "t5gemma2*"],
        case={"height": 256, "width": 511, "options": {"do_pan_and_scan": True}},
        region=lambda height, width, options: has_crops(
            [[height, width]], options["do_pan_and_scan"]
        ),
        kind="wrong",
        symptom=lambda actual, tokens, height, width: actual == tokens(height, width),
    ),
]
