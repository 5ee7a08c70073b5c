"""The families that vLLM does not set up from transformers' config files alone."""

from __future__ import annotations

from portproof.adapters.huggingface.gaps import Gap

_REMOTE_CODE = "vLLM serves the checkpoints that are remote code, and not transformers' format"
_OWN_CONFIG = "vLLM reads a setting that transformers' config does not have"
_OWN_TOKENIZER = "vLLM looks for the ids of the released tokenizer"

GAPS: list[Gap] = [
    Gap("dots3_note", "vllm_flash_attn requires", "its code imports CUDA's flash attention"),
    Gap("glm5_next", "requires the Rust frontend", "only vLLM's Rust frontend takes its media"),
    Gap("hy_v4_vl", "does not support `--runner generate`", "vLLM has only a stub for it"),
    Gap("inkling2_loop", "with a loop_config", "vLLM needs a loop_config, which has no default"),
    Gap("inkling2", "Failed to apply prompt replacement", _OWN_TOKENIZER),
    Gap("hunyuan_vl", "must be formatted as", "vLLM needs the released chat template"),
    Gap("ernie4_5_vl_moe", "_PLACEHOLDER|> tokens in the prompts", _REMOTE_CODE),
    Gap("molmo2", "Image size must contain 'height' and 'width'", _REMOTE_CODE),
    Gap("molmo2", "no attribute 'image_col_id'", _REMOTE_CODE),
    Gap("lighton_ocr", "Mismatch in `image` token count", "vLLM serves its Mistral 3 format"),
    Gap("moss_transcribe_diarize", "KeyError: 'audio_feature_lengths'", _REMOTE_CODE),
    Gap("muse_spark", "no attribute 'num_shared_experts'", _OWN_CONFIG),
    Gap("nemo_speechlm", "KeyError: 'preprocessor'", _OWN_CONFIG),
    Gap("nemotron_h_omni", "no attribute 'patch_size'", _OWN_CONFIG),
    Gap("qianfan_ocr", "no attribute 'min_dynamic_patch'", _OWN_CONFIG),
    Gap("smolvlm", "num2words", "its processor needs num2words, which is not installed"),
    Gap("kimi_k25", "KeyError: 'merge_kernel_size'", _REMOTE_CODE),
]
