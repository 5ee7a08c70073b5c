from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import has, in_every_clause


def has_further_markers(actual: Sequence[int], expected: Sequence[int], messages: Any) -> bool:
    """Each video has one more pair of markers. Beside that, only a digit of each group's time may
    differ, as it does when the frames are sampled by another convention."""
    at = next(at for at, pair in enumerate(zip(actual, expected, strict=False)) if len({*pair}) > 1)
    groups, lacking = list(expected).count(actual[at]), Counter(expected) - Counter(actual)
    videos = sum(part["type"] == "video" for part in chats.parts(messages))
    extra = list(actual).count(actual[at]) - groups, len(actual) - len(expected)
    return extra == (videos, 2 * videos) and lacking.total() <= groups


_WHERE: dict[str, Any] = {"models": ["qwen3_vl"], "region": has("video"), "kind": "wrong"}
KNOWN = [
    known
    for backend in ("transformers", "sglang")
    for known in (
        Known(
            "prompt_ids.matches-reference", backend=backend, symptom=has_further_markers, **_WHERE
        ),
        in_every_clause(
            backend=backend, symptom=lambda message: "differs is prompt_ids" in message, **_WHERE
        ),
    )
]
