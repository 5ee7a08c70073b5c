from __future__ import annotations

import math

from portproof.conformance.known import Known


def has_a_partial_group(height: int, width: int) -> bool:
    return any(patches % 2 for patches in _patches(height, width, 1540))


def whole_groups(height: int, width: int, longest: int = 1540) -> int:
    """Mistral 3's count when a last odd row or column of patches is left out."""
    return math.prod(patches // 2 for patches in _patches(height, width, longest))


def _patches(height: int, width: int, longest: int) -> list[int]:
    shrink = max(1, height / longest, width / longest)
    return [math.ceil(math.floor(side / shrink) / 14) for side in (height, width)]


KNOWN = [
    Known(
        "image_tokens.matches-processor",
        also=["image_tokens.every-*"],
        case={"height": 57, "width": 85},
        region=has_a_partial_group,
        kind="wrong",
        symptom=lambda actual, height, width: actual == whole_groups(height, width),
    ),
    Known(
        "image_tokens.matches-processor",
        entry="processor",
        also=["image_tokens.every-*", "image_tokens.answers-or-refuses"],
        case={"height": 14, "width": 1400},
        region=lambda height, width: whole_groups(height, width) == 0,
        kind="raised",
        symptom=lambda message: "IndexError: list assignment index" in message,
    ),
    Known(
        "image_tokens.follows-options",
        entry="processor",
        case={"height": 480, "width": 640, "options": {"size": {"longest_edge": 770}}},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, height, width, options: (
            actual == whole_groups(height, width, options["size"]["longest_edge"])
        ),
    ),
]
