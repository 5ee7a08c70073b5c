"""The models whose token counts have a golden reference, for the builder that `--model` uses."""

from __future__ import annotations

from typing import Any

from portproof.adapters.huggingface import Model
from portproof.adapters.huggingface.building import CONFIG, PREPROCESSOR

#: Old releases resize in NumPy, where shape-only tensors save nothing. These bear on no count.
_CHEAP_PIXELS = {"resample": 0, "do_rescale": False, "do_normalize": False}
_NARROW = {"d_model": 4, "encoder_layers": 1, "encoder_attention_heads": 1, "encoder_ffn_dim": 4}
_SIGLIP = {"model_type": "siglip_vision_model", "image_size": 384, "patch_size": 14}
_WHISPER = {"feature_extractor_type": "WhisperFeatureExtractor"}
#: What the published checkpoints have in place of the classes' defaults, or old releases need.
_FILES: dict[str, dict[str, Any]] = {
    "gemma3": {PREPROCESSOR: _CHEAP_PIXELS},
    "llava_next": {
        PREPROCESSOR: {
            **_CHEAP_PIXELS,
            "size": {"shortest_edge": 336},
            "crop_size": {"height": 336, "width": 336},
        }
    },
    "llava_onevision": {
        CONFIG: {"vision_config": _SIGLIP},
        PREPROCESSOR: _CHEAP_PIXELS,
    },
    "phi4_multimodal": {
        CONFIG: {"audio_config": {}, "vision_config": {}},
        PREPROCESSOR: {
            "feature_extractor_type": "Phi4MultimodalFeatureExtractor",
            "image_processor_type": "Phi4MultimodalImageProcessorFast",
        },
    },
    "qwen2_audio": {CONFIG: {"audio_config": _NARROW}, PREPROCESSOR: _WHISPER},
    "qwen3_omni_moe": {
        CONFIG: {"thinker_config": {"text_config": {"rope_scaling": {"rope_type": "default"}}}},
        PREPROCESSOR: {**_WHISPER, "image_processor_type": "Qwen2VLImageProcessor"},
    },
}


def model(model_type: str) -> Model:
    return Model(model_type, model_type, _FILES.get(model_type, {}))
