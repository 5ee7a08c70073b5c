"""The families whose processor or encoder does not run from config files alone."""

from __future__ import annotations

from portproof.adapters.huggingface.gaps import Gap

_NO_VOCABULARY = "its model needs the released vocabulary_map, which has no default"


def _unset(setting: str) -> str:
    return f"its model cannot be built from the config's defaults, which have no {setting}"


GAPS: list[Gap] = [
    Gap(
        "gemma3n", "requires the timm library", "its vision tower is timm's, which is not installed"
    ),
    Gap("chameleon emu3", "'NoneType' object has no attribute 'get'", _NO_VOCABULARY),
    Gap("cohere_compass", "KeyError: 'full_attention'", _unset("rope_parameters")),
    Gap("deepseek_ocr2", "'NoneType' object is not subscriptable", _unset("mlp_layer_types")),
    Gap("diffusion_gemma", "found element of type NoneType", _unset("num_experts")),
    Gap(
        "colmodernvbert",
        "must match the size of tensor b",
        "its default tower and image processor have different tile sizes",
    ),
]
