"""What the findings about a whole engine have in common."""

from __future__ import annotations

from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known

_EVERY_OTHER_CLAUSE = (
    *("generate.same-*", "generate.ignores-earlier-requests", "generate.ends"),
    *("generate.finds-the-beams", "generate.scores-the-prompt"),
)


def in_the_model(model_type: str, modality: str | None = None) -> Known:
    """A fault in a family's arithmetic for this modality, which shows under every setting. A
    request that is right alone, or whose ids or values are wrong, is not excused."""

    def region(**case: Any) -> bool:
        return modality is None or any(part["type"] == modality for part in chats.parts(case))

    return Known(
        "generate.matches-reference",
        also=_EVERY_OTHER_CLAUSE,
        models=[model_type],
        region=region,
        kind="wrong",
        symptom=lambda message: "differs is the model, whose inputs are right" in message,
    )
