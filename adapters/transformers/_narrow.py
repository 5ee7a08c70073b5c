"""Sizes for models as narrow and shallow as they go, whose arithmetic an entry really runs."""

from __future__ import annotations

from typing import Any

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
