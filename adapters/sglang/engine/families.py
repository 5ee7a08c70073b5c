"""The families on which SGLang's engine is checked, and why it is not on others."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from portproof.adapters.huggingface.building import CONFIG

_QWEN_VL = ("qwen2_vl", "qwen2_5_vl", "qwen3_vl")
#: Every disagreement on these has been traced to its cause. On another family, one could as well
#: come from the tiny checkpoint, since SGLang assumes much of what a released one holds.
CHECKED = (*_QWEN_VL, "gemma3", "mistral3", "qwen2_audio")
_REASONS = {
    "glmasr": "SGLang looks for the markers of the released chat template",
    "llava": "SGLang's scheduler expands its placeholders, and does not show the ids",
}


def gap(folder: str) -> str | None:
    """Why the engine is not started on this checkpoint, if it is not."""
    config = _config(folder)
    if (family := config["model_type"]) not in CHECKED:
        return _REASONS.get(family, f"SGLang's engine is checked only on {', '.join(CHECKED)}")
    if family == "mistral3" and (activation := config["vision_config"]["hidden_act"]) != "silu":
        return f"SGLang's vision tower always uses silu, and this config asks for {activation}"
    return None


def settings(folder: str) -> dict[str, Any]:
    """Like qwen-vl-utils, SGLang scales Qwen-VL's small frames up to 128 tokens' worth of pixels.
    The Hugging Face processor does not, so SGLang is told not to."""
    if _config(folder)["model_type"] in _QWEN_VL:
        return {"mm_process_config": {"video": {"min_pixels": 4 * 28 * 28}}}
    return {}


def _config(folder: str) -> Any:
    return json.loads(Path(folder, CONFIG).read_bytes())
