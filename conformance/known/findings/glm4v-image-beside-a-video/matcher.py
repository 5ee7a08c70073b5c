from __future__ import annotations

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known

KNOWN = [
    Known(
        "generate.same-in-a-batch",
        models=["glm4v", "glm4v_moe", "glm46v"],
        region=lambda requests: {"image", "video"} <= set(chats.kinds(requests)),
        kind="raised",
        symptom=lambda message: "Image features and image tokens do not match" in message,
    ),
]
