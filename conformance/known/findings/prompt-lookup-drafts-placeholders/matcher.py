from __future__ import annotations

import re

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known


def drafts_were_counted(message: str, draft_tokens: int) -> bool:
    """The model found a few more placeholders than it has rows for. Some leave that to torch."""
    if message.endswith("Number of elements of source < number of ones in mask"):
        return True
    counts = re.search(r"tokens: (\d+), features:? (\d+)", message)
    return bool(counts and 0 < int(counts[1]) - int(counts[2]) <= draft_tokens)


KNOWN = [
    Known(
        "generate.same-with-speculation",
        region=lambda requests: any(chats.parts(requests)),
        kind="raised",
        symptom=drafts_were_counted,
        sometimes=True,
    ),
]
