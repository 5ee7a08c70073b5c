"""What the findings about a whole engine have in common."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known

_EVERY_OTHER_CLAUSE = (
    *("generate.same-*", "generate.ignores-earlier-requests", "generate.ends"),
    *("generate.finds-the-beams", "generate.scores-the-prompt"),
)


def has(modality: str) -> Callable[..., bool]:
    """The region of the cases that hold such an item."""
    return lambda **case: modality in chats.kinds(case)


def in_every_clause(**fields: Any) -> Known:
    """A failure of `generate` that shows under every setting."""
    return Known("generate.matches-reference", also=_EVERY_OTHER_CLAUSE, **fields)


def in_the_model(model_type: str, modality: str | None = None) -> Known:
    """A fault in a family's arithmetic for this modality, which shows under every setting. A
    request that is right alone, or whose ids or values are wrong, is not excused."""
    return in_every_clause(
        models=[model_type],
        region=has(modality) if modality else lambda **case: True,
        kind="wrong",
        symptom=lambda message: "differs is the model, whose inputs are right" in message,
    )
