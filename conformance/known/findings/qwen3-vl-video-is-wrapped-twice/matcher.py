from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import has, in_every_clause


def has_further_markers(
    actual: Sequence[int], expected: Sequence[int], messages: Any, message: str
) -> bool:
    """A marker comes before the first group's time, and each video has two ids too many. The
    message has the lengths by the nearest way to sample frames, which `expected` may not be."""
    at = next(at for at, pair in enumerate(zip(actual, expected, strict=False)) if len({*pair}) > 1)
    videos = chats.kinds(messages)["video"]
    opens_too_soon = actual[at + 1] == expected[at] and actual[at] in expected[at:]
    return opens_too_soon and message.endswith(f", not {len(actual) - 2 * videos:,}")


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
