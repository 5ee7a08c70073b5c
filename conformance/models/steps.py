"""The golden ops that each family uses, which `--model` checks beside the model's own."""

from __future__ import annotations

import fnmatch

_QWEN_2, _QWEN_3 = "qwen2_vl qwen2_5_vl qwen2_5_omni*", "qwen3_vl* qwen3_5* qwen3_omni*"
#: Their encoder's rows reach the decoder by attention, and take no place in its prompt.
_NO_PLACEHOLDERS = "whisper mllama parakeet_*"
_WITH_PLACEHOLDERS = ("expand_placeholders", "merge_multimodal", "prefill_slices")
#: By op, globs for the `model_type` of those that use it.
_USERS = {
    "mrope_positions": f"{_QWEN_2} {_QWEN_3}",
    "qwen_image_grid": f"{_QWEN_2} {_QWEN_3} colqwen2",
    "qwen_video_frames": f"{_QWEN_2} {_QWEN_3}",
    "qwen_video_grid": _QWEN_3,
    "qwen_video_times": "qwen3_vl* qwen3_5*",
    "qwen2_audio_tokens": "qwen2_audio qwen2_5_omni*",
    "qwen3_audio_tokens": "qwen3_omni* qwen3_asr",
    "gemma3_image_tokens": "gemma3 shieldgemma2",
    "image_attention_mask": "gemma3 shieldgemma2",
    "unsplit_chunk": "gemma3 shieldgemma2 gemma4* paligemma",
    "llava_next_image_tokens": "llava_next llava_next_video",
    "llava_onevision_image_tokens": "llava_onevision",
    "phi4_audio_tokens": "phi4_multimodal",
    "conformer_tokens": "parakeet_*",
    "whisper_frames": "whisper",
    "overlap_spans": "whisper",
    "quiet_spans": "whisper",
    "merge_overlap": "whisper",
    "clip_times": "whisper",
}
ALL = (*_WITH_PLACEHOLDERS, *_USERS)


def used_by(model_type: str) -> list[str]:
    def fits(globs: str) -> bool:
        return any(fnmatch.fnmatchcase(model_type, glob) for glob in globs.split())

    own = [op for op, globs in _USERS.items() if fits(globs)]
    return own if fits(_NO_PLACEHOLDERS) else [*_WITH_PLACEHOLDERS, *own]
