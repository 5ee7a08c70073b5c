from __future__ import annotations

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known

KNOWN = [
    Known(
        "generate.same-in-a-batch",
        models=["granite_speech", "granite_speech_plus"],
        region=lambda requests: len({part["path"] for part in chats.parts(requests)}) > 1,
        kind="wrong",
        symptom=lambda message: "Alone and with no setting, its answer is right" in message,
    ),
]
