from __future__ import annotations

import re

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known

#: How models say that there are more placeholders than rows. Some leave that to torch.
_TOO_MANY = re.compile(
    r"tokens do not match|feature vectors for \d+ placeholder|source < number of ones in mask"
)

KNOWN = [
    Known(
        "generate.same-with-speculation",
        region=lambda requests: any(chats.parts(requests)),
        kind="raised",
        symptom=lambda message: bool(_TOO_MANY.search(message)),
        sometimes=True,
    ),
]
