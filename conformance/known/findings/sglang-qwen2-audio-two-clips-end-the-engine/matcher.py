from __future__ import annotations

import functools
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.conformance.known.causes.engines import in_every_clause


def has_two_clips(**case: Any) -> bool:
    return chats.kinds(case)["audio"] > 1


KNOWN = [
    make(
        models=["qwen2_audio"],
        region=has_two_clips,
        kind="raised",
        symptom=lambda message: "no attribute 'audio_feature_lens'" in message,
    )
    for make in (in_every_clause, functools.partial(Known, "prompt_ids.matches-reference"))
]
