"""One rotary axis holds an image's number in its prompt. The count is not started again for each
request, so a request's images are numbered after those of the requests before it.
"""

from __future__ import annotations

from typing import Any

from portproof.adapters.huggingface import chats
from portproof.conformance.known import Known
from portproof.fixtures import media
from portproof.fixtures.chats import part, user
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "hunyuan-numbers-images-across-a-batch",
    "An image's position depends on the images of earlier requests in its batch",
    "transformers",
    grade="untried",
    effect=(
        "A tiny checkpoint's logprobs move by 0.0008. Whether that changes an answer needs the "
        "real weights to tell."
    ),
    model="HunYuanVL",
    model_types=["hunyuan_vl"],
)


def about_a_picture(seed: int) -> Any:
    picture = part("image", media.picture(192, 128, seed))
    return user("look ", picture, "in 42 7 and differ it say 7")


def follows_an_image(requests: Any) -> bool:
    return sum(any(chats.parts(messages)) for messages in requests) > 1


KNOWN = [
    Known(
        "generate.same-in-a-batch",
        models=["hunyuan_vl"],
        case={"requests": [about_a_picture(0), about_a_picture(1)], "new_tokens": 8},
        region=follows_an_image,
        kind="wrong",
        symptom=lambda message: "by up to 0.00" in message and "its answer is right" in message,
    ),
]
