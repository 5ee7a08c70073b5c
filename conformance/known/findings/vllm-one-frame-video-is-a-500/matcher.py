from __future__ import annotations

from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.fixtures import media
from portproof.fixtures.chats import part, user

_VIDEO = part("video", media.video(64, 64, 1, 1))


def _has_a_lone_frame(given: Any) -> bool:
    return any("-1f-" in item["path"] for item in chats.parts(given))


_ALIKE: dict[str, Any] = {
    "models": ["qwen2_vl", "qwen2_5_vl"],
    "kind": "raised",
    "symptom": lambda message: "division by zero" in message,
    "sometimes": True,  # Only where this loader is the server's default.
}
KNOWN = [
    Known(
        "generate.refuses-broken-media",
        case={"item": _VIDEO, "damage": "whole"},
        region=lambda item, damage: _has_a_lone_frame(item) and damage == "whole",
        **_ALIKE,
    ),
    Known(
        "prompt_ids.counts-every-size",
        case={"messages": user(_VIDEO, "what")},
        region=lambda messages: _has_a_lone_frame(messages),
        **_ALIKE,
    ),
]
