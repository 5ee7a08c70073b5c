from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import has, in_every_clause


def opens_too_soon(actual: Sequence[int], expected: Sequence[int]) -> bool:
    """Where they first differ, it has an extra id, and then goes on to the first group's time."""
    at = next(at for at, pair in enumerate(zip(actual, expected, strict=False)) if len({*pair}) > 1)
    return actual[at + 1] == expected[at] and actual[at] in expected[at:]


_WHERE: dict[str, Any] = {"models": ["qwen3_vl"], "region": has("video"), "kind": "wrong"}
KNOWN = [
    known
    for backend in ("transformers", "sglang")
    for known in (
        Known("prompt_ids.matches-reference", backend=backend, symptom=opens_too_soon, **_WHERE),
        in_every_clause(
            backend=backend, symptom=lambda message: "differs is prompt_ids" in message, **_WHERE
        ),
    )
]
