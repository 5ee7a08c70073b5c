"""What vLLM's engine cannot be asked of some families, each with the reason."""

from __future__ import annotations

import importlib.util

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface.chats import Part

#: The families that vLLM does not list, and serves through its Transformers backend.
BY_TRANSFORMERS = frozenset(
    [
        "aya_vision",
        "deepseek_vl",
        "deepseek_vl_hybrid",
        "fun_asr_nano",
        "glm46v",
        "hyperclovax_vision_v2",
        "vipllava",
    ]
)
#: By `model_type`: the part for whose kernels the platform plugin has no stand-in.
_NEEDS_A_GPU = {
    **dict.fromkeys(["inkling2", "inkling2_loop"], "its attention"),
    **dict.fromkeys(["qwen4_exp", "qwen4_moe", "minimax_m3_vl"], "its sparse attention"),
    "nemo_speechlm": "its Mamba layers",
}
#: vLLM's CUDA code for their short convolutions goes back to the last accepted draft. Its CPU code,
#: which runs here, does not.
_NO_DRAFTS_ON_A_CPU = ("lfm2_vl", "lfm3_vl")
#: By `model_type`: why the engine does not run its tiny checkpoint on any device.
_NOWHERE = {
    **dict.fromkeys(
        [
            *("ernie4_5_vl_moe", "kimi_k25", "molmo2", "moss_transcribe_diarize"),
            *("muse_spark", "nemotron_h_omni", "qianfan_ocr", "step3p7"),
        ],
        "vLLM reads its config in the publisher's own layout, not as transformers saves it",
    ),
    "glm5_next": "vLLM takes its media only through its Rust frontend",
    "hy_v4_vl": "vLLM has no runner that generates with it",
    "lighton_ocr": "vLLM reads it only with Mistral 3's config, not as transformers saves it",
}


def gap(model_type: str, device: str, method: str) -> str | None:
    """Why the family's engine is not asked this, if it is not."""
    if device != "cuda" and method == "speculative" and model_type in _NO_DRAFTS_ON_A_CPU:
        return "without a GPU there is no stand-in for short convolutions over draft tokens"
    if device != "cuda" and model_type in _NEEDS_A_GPU:
        return f"without a GPU there is no stand-in for the kernels of {_NEEDS_A_GPU[model_type]}"
    if model_type == "smolvlm" and importlib.util.find_spec("num2words") is None:
        return "its processor needs the package num2words, which is not installed"
    return _NOWHERE.get(model_type)


def differs_by_convention(model_type: str, part: Part) -> str | None:
    """Why the model's answer to this item cannot be held to transformers', if it cannot."""
    if model_type == "qwen3_asr" and resolve("soundfile:info")(part["path"]).duration < 1:
        return "vLLM pads a clip of under 1 s to the longest in its batch, and transformers to 1 s"
    return None
