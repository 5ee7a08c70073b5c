from __future__ import annotations

import re

from portproof.conformance.known import Known


def only_its_logprobs_are_wrong(message: str) -> bool:
    """A scale changes no choice of greedy decoding, and none of the model's inputs."""
    return bool(re.search(r"logprobs are off from new token 0.*differs is the model", message))


KNOWN = [
    Known(
        "generate.matches-reference",
        also=[
            "generate.same-in-a-batch",
            "generate.ignores-earlier-requests",
            "generate.same-with*",
            "generate.same-in-bfloat16",
        ],
        models=["cohere2_vision"],
        kind="wrong",
        symptom=only_its_logprobs_are_wrong,
    ),
    Known(
        "generate.finds-the-beams",
        models=["cohere2_vision"],
        kind="wrong",
        symptom=only_its_logprobs_are_wrong,
    ),
]
