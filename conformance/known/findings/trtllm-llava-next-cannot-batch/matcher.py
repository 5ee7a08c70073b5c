from __future__ import annotations

from portproof.conformance.known import Known

KNOWN = [
    Known(
        "image_tokens.ignores-batch-neighbours",
        entry="encoder",
        models=["llava_next"],
        case={"sizes": [[336, 336], [337, 337]]},
        region=lambda sizes: len(set(map(tuple, sizes))) > 1,
        kind="raised",
        symptom=lambda message: "Sizes of tensors must match except in dimension 0" in message,
    ),
]
