"""An encoder that reads the padding which a longer clip in its batch brings."""

from __future__ import annotations

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known


def reads_padding(*models: str) -> Known:
    return Known(
        "generate.same-in-a-batch",
        models=models,
        region=_lengths_differ,
        kind="wrong",
        symptom=lambda message: "Alone and with no setting, its answer is right" in message,
    )


def _lengths_differ(requests: list[chats.Messages]) -> bool:
    """The name of one of Portproof's clips ends with its length and its seed."""
    return len({part["path"].rpartition("-")[0] for part in chats.parts(requests)}) > 1
