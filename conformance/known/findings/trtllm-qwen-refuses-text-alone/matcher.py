from __future__ import annotations

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.fixtures.chats import user

KNOWN = [
    Known(
        "prompt_ids.matches-reference",
        models=["qwen2_vl", "qwen2_5_vl"],
        case={"messages": user("hello")},
        region=lambda messages: not any(chats.parts(messages)),
        kind="wrong",
        symptom=lambda message: "is not a sequence of integers" in message,
    ),
]
