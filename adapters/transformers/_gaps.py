"""The families whose processor or encoder does not run from config files alone."""

from __future__ import annotations

from portproof.adapters.huggingface.gaps import Gap

_NO_VOCABULARY = "its model needs the released vocabulary_map, which has no default"


def _unset(setting: str) -> str:
    return f"its model does not run on the config's defaults, which have no {setting}"


GAPS: list[Gap] = [
    Gap(
        "gemma3n perception_lm",
        "requires the timm library",
        "its vision tower is timm's, which is not installed",
    ),
    Gap("chameleon emu3", "'NoneType' object has no attribute 'get'", _NO_VOCABULARY),
    Gap("cohere_compass", "KeyError: 'full_attention'", _unset("rope_parameters")),
    Gap("t5gemma2_encoder", "no attribute 'dropout_rate'", _unset("dropout_rate")),
    Gap("pixtral", "KeyError: 'attention_mask'", "it is a vision tower, with no prompt to fill"),
    Gap("neomme", "it was not seen to put rows", "Portproof cannot see its rows meet the prompt"),
    Gap("nemotron_h_omni", "Invalid strides/sizes", _unset("audio_config")),
    Gap("deepseek_ocr2", "'NoneType' object is not subscriptable", _unset("mlp_layer_types")),
    Gap("diffusion_gemma", "found element of type NoneType", _unset("num_experts")),
    Gap(
        "colmodernvbert ultravbert",
        "must match the size of tensor b",
        "its default tower and image processor have different tile sizes",
    ),
]
