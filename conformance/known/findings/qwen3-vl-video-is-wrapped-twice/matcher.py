from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import has, in_every_clause


def has_further_markers(actual: Sequence[int], expected: Sequence[int], messages: Any) -> bool:
    """The right ids in their order, and two more for each video, which the right ones have too."""
    rest, extra = list(expected), []
    for id in actual:
        if rest[:1] == [id]:
            del rest[0]
        else:
            extra.append(id)
    videos = sum(part["type"] == "video" for part in chats.parts(messages))
    return not rest and extra == extra[:2] * videos and len({*extra} & {*expected}) == 2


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
