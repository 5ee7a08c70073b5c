from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.tokens import TILINGS, exact_tokens, in_float32, tokens_on
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "trtllm-llava-unpadding-rounds-down",
    "TensorRT-LLM's engine runner cuts two rows or columns too many off some of LLaVA's images",
    "tensorrt-llm",
    grade="untried",
    effect="A strip of the image is lost for a few sizes, and nothing fails. It takes a built "
    "engine to see what that does to an answer.",
    model="LLaVA-OneVision",
    model_types=["llava_onevision"],
)


def float32_tokens(height: int, width: int) -> int:
    grid = TILINGS["onevision"].best_grid(height, width)
    return tokens_on("onevision", grid, height, width, in_float32)


KNOWN = [
    Known(
        "llava_onevision_image_tokens.matches-reference",
        entry="engine-runner",
        also=["llava_onevision_image_tokens.every-size"],
        case={"height": 28, "width": 189},
        region=lambda height, width: (
            float32_tokens(height, width) != exact_tokens("onevision", height, width)
        ),
        kind="wrong",
        symptom=lambda actual, height, width: actual == float32_tokens(height, width),
    ),
]
