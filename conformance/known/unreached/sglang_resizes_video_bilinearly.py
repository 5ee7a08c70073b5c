from __future__ import annotations

import re
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import in_every_clause
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-resizes-video-bilinearly",
    "SGLang resizes a video's frames bilinearly, to multiples of 28 even for Qwen3-VL",
    "sglang",
    grade="untried",
    effect="A video's pixels differ from the Hugging Face processor's, which resizes "
    "bicubically. What that does to an answer cannot be told without real weights.",
    model="Qwen-VL",
    model_types=["qwen2_vl", "qwen2_5_vl", "qwen3_vl"],
)
#: The most that Portproof's videos differ by, in grey levels: anywhere, and on average. Qwen3-VL's
#: are resized again, to multiples of 32.
_ONCE, _TWICE = (20, 4), (60, 15)


def is_resized(path: str) -> bool:
    """Portproof's videos have their size in their name. Few others have sides that 28 divides."""
    size = re.search(r"video-(\d+)x(\d+)-", path)
    return not size or any(int(side) % 28 for side in size.groups())


def has_one(**case: Any) -> bool:
    return any(part["type"] == "video" and is_resized(part["path"]) for part in chats.parts(case))


def pixels_differ(most: tuple[int, int], message: str) -> bool:
    """By about as much as another filter makes them, and no more."""
    found = re.search(r"by up to ([\d.]+) grey levels and ([\d.]+) on average", message)
    return bool(found and float(found[1]) < most[0] and float(found[2]) < most[1])


def in_the_values(models: list[str], most: tuple[int, int]) -> Known:
    return Known(
        "video_values.matches-reference",
        also=["video_values.at-any-rate"],
        models=models,
        case={"path": "media/video-90x60-4f-2fps-0.mp4"},
        region=is_resized,
        kind="wrong",
        symptom=lambda message: pixels_differ(most, message),
    )


KNOWN = [
    in_the_values(["qwen2_vl", "qwen2_5_vl"], _ONCE),
    in_the_values(["qwen3_vl"], _TWICE),
    in_every_clause(
        models=["qwen2_vl", "qwen2_5_vl"],
        region=has_one,
        kind="wrong",
        symptom=lambda message: (
            "differs is video_values" in message and pixels_differ(_ONCE, message)
        ),
    ),
]
