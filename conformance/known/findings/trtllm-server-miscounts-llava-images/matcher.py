from __future__ import annotations

from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.known import Known
from portproof.fixtures import media
from portproof.fixtures.chats import part, turn, user

_IMAGE = part("image", media.picture(60, 90))


def _images(messages: Messages) -> int:
    return len(list(chats.parts(messages)))


KNOWN = [
    Known(
        "prompt_ids.matches-reference",
        entry="server",
        models=["llava_next"],
        case={"messages": user(_IMAGE, _IMAGE, "what")},
        region=lambda messages: _images(messages) > len(messages),
        kind="wrong",
        symptom=lambda actual, expected: len(expected) - len(actual) > 576,
    ),
    Known(
        "prompt_ids.matches-reference",
        entry="server",
        models=["llava_next"],
        case={"messages": [turn("system", "be brief"), *user(_IMAGE, "what")]},
        region=lambda messages: 0 < _images(messages) < len(messages),
        kind="raised",
        symptom=lambda message: "StopIteration" in message,
    ),
]
