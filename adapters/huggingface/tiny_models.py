"""The publishers' models, as narrow and shallow as they go, with random weights.

Strides, tiles and patches are the published ones, so the number of rows is too.
"""

from __future__ import annotations

from typing import Any

from portproof.adapters.huggingface.processors import GEMMA3_VIEW, upstream
from portproof.adapters.signals import ran_on

WIDTH = 4
#: Whisper's names for its sizes, which Qwen's audio encoders share.
AUDIO = {"d_model": WIDTH, "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 4}
LAYERS = {
    "hidden_size": WIDTH,
    "intermediate_size": WIDTH,
    "num_hidden_layers": 1,
    "num_attention_heads": 1,
}
TEXT = {**LAYERS, "num_key_value_heads": 1, "vocab_size": 32}


def build(model: Any, config: Any, device: str) -> Any:
    """A model of that class, ready for inference."""
    return model(config).eval().requires_grad_(False).to(device)


def rows(output: Any) -> int:
    """The rows of a model's output, whose last axis is the width."""
    ran_on("gpu" if output.is_cuda else "cpu")
    return int(output.shape[:-1].numel())


def qwen2_audio_config(processor: Any) -> Any:
    return upstream("Qwen2AudioConfig")(
        audio_config=dict(AUDIO),
        text_config=dict(TEXT),
        audio_token_index=processor.tokenizer.convert_tokens_to_ids("<|AUDIO|>"),
    )


def gemma3_config() -> Any:
    return upstream("Gemma3Config")(
        vision_config={**LAYERS, "image_size": GEMMA3_VIEW, "patch_size": 1},
        text_config={**TEXT, "head_dim": WIDTH},
    )


def llava_next_config(processor: Any) -> Any:
    return _llava_config("LlavaNextConfig", processor, 336, "clip_vision_model")


def llava_onevision_config(processor: Any) -> Any:
    return _llava_config("LlavaOnevisionConfig", processor, 384, "siglip_vision_model")


def _llava_config(name: str, processor: Any, tile: int, tower: str) -> Any:
    return upstream(name)(
        vision_config={**LAYERS, "model_type": tower, "image_size": tile, "patch_size": 14},
        text_config=dict(TEXT),
        image_token_index=processor.tokenizer.convert_tokens_to_ids(processor.image_token),
    )
