from __future__ import annotations

import re
from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known


def has_several_images(**case: Any) -> bool:
    rounds = case.get("rounds") or [case.get("requests") or [case.get("messages")]]
    return any(chats.kinds(messages)["image"] > 1 for requests in rounds for messages in requests)


def has_more_ids(message: str) -> bool:
    counts = re.search(r"ids differ .*there are (\d+) not (\d+)", message.replace(",", ""))
    return bool(counts and int(counts[1]) > int(counts[2]))


KNOWN = [
    Known(
        f"{op}.matches-reference",
        also=also,
        models=["llava_onevision"],
        region=has_several_images,
        kind="wrong",
        symptom=has_more_ids,
    )
    for op, also in {
        "prompt_ids": [],
        "generate": ["generate.ends", "generate.same-from-warm-caches"],
    }.items()
]
