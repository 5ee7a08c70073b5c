"""What a family's tiny checkpoint needs beyond the rules, as data. One not listed needs nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from portproof.adapters.huggingface import Model, building


@dataclass(frozen=True)
class Needs:
    #: Settings that released checkpoints have and class defaults lack: in the config, in the image
    #: processor or feature extractor, and in the processor. A user's own folder gets none of them.
    config: Mapping[str, Any] = field(default_factory=dict)
    preprocessor: Mapping[str, Any] = field(default_factory=dict)
    processor: Mapping[str, Any] = field(default_factory=dict)
    #: What is laid over the config once it has shrunk.
    shrunk: Mapping[str, Any] = field(default_factory=dict)
    #: By modality, what the chat template writes for an item, and what it starts with.
    markers: Mapping[str, str] = field(default_factory=dict)
    start: str = ""
    #: Special tokens that engines look up, and the tokens of the config's ids.
    spelled: Sequence[str] = ()
    ids: Mapping[str, str] = field(default_factory=dict)
    #: The ends of the names of weights whose last two axes are swapped in a released checkpoint.
    transposed: tuple[str, ...] = ()
    #: The modalities that the checkpoint does not take, each with the reason.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: Why the family has no tiny checkpoint.
    unbuilt: str | None = None

    def applied_to(self, model: Model) -> Model:
        ours = {
            building.CONFIG: self.config,
            building.PREPROCESSOR: self.preprocessor,
            building.PROCESSOR: self.processor,
        }
        return dataclasses.replace(model, files=building.merged(model.files, ours))


#: How families spell the tokens of ids that no processor names.
SPELLINGS: dict[str, Sequence[str]] = {
    "vision_start_token_id": ("<|vision_start|>", "<|vision_bos|>"),
    "vision_end_token_id": ("<|vision_end|>", "<|vision_eos|>"),
}


def _text(**settings: Any) -> dict[str, Any]:
    return {"text_config": settings}


def _rope(*sections: int, **more: Any) -> dict[str, Any]:
    return {"rope_type": "default", "rope_theta": 1e6, "mrope_section": list(sections), **more}


def _square(side: int) -> dict[str, Any]:
    return {"size": {"height": side, "width": side}}


_ENDS = ("start", "end")
_QWEN_VL = Needs(
    markers={
        "image": "<|vision_start|><|image_pad|><|vision_end|>",
        "video": "<|vision_start|><|video_pad|><|vision_end|>",
    },
    spelled=["<|vision_start|>", "<|vision_end|>"],
)
_QWEN2_ROPE = _text(rope_parameters=_rope(16, 24, 24))
#: The class defaults of its image and video processors differ, and vLLM normalises both alike.
_QWEN3 = replace(_QWEN_VL, preprocessor={"image_mean": [0.5] * 3, "image_std": [0.5] * 3})
_QWEN3_VL = replace(_QWEN3, config=_text(rope_parameters=_rope(24, 20, 20, mrope_interleaved=True)))
_QWEN3_5_TEXT = {
    "rope_parameters": _rope(11, 11, 10, mrope_interleaved=True, partial_rotary_factor=0.25)
}
_QWEN3_5 = replace(_QWEN3, config=_text(**_QWEN3_5_TEXT))
#: As released, the window is longer than an image, whose tokens attend both ways.
_GEMMA3 = Needs(preprocessor=_square(448), shrunk=_text(sliding_window=272), start="<s>")
_GEMMA4_IMAGE = {"vision_config": {"default_output_length": 70, "num_soft_tokens": 70}}
_GEMMA4 = Needs(
    config={**_text(hidden_size_per_layer_input=32), **_GEMMA4_IMAGE},
    preprocessor={"max_soft_tokens": 70},
    processor={"image_seq_length": 70},
    shrunk=_text(sliding_window=288, pad_token_id=0),
    left_out={"video": "its processor refuses a video of fewer than 32 frames"},
    start="<s>",
)
_GLM4V = Needs(
    config=_text(
        head_dim=128,
        attention_bias=True,
        use_qk_norm=False,
        rope_parameters=_rope(8, 12, 12, partial_rotary_factor=0.5),
    )
)
_MUSE = Needs(left_out={"video": "its processor raises on a video unless asked for its metadata"})
_QUANTISED = Needs(unbuilt="its images become ids by a quantiser, where a near tie picks another")
_OMNI = Needs(unbuilt="its model loads only with a talker and its speakers' voices")
_TIMM = Needs(unbuilt="its vision tower is timm's, which has no config to shrink")
_NO_RULE = "its widths do not fit each other once they have been shrunk by rule"
#: Every image is enlarged to this size before it is cut into tiles.
_FEW_TILES = Needs(preprocessor={"size": {"longest_edge": 1024}})

#: By `model_type`.
FAMILIES: dict[str, Needs] = {
    "apertus1p5": _QUANTISED,
    "aya_vision": Needs(preprocessor={"max_patches": 2}),
    "cohere_compass": Needs(
        preprocessor={"patch_size": 16},
        shrunk={"tie_word_embeddings": True, **_text(tie_word_embeddings=True)},
        config=_text(
            logit_scale=0.5,
            rope_parameters={"full_attention": _rope(24, 20, 20, mrope_interleaved=True)},
        ),
        markers={
            kind: f"<|VISION_START|><|{kind.upper()}_PAD|><|VISION_END|>"
            for kind in ("image", "video")
        },
        ids={f"vision_{end}_token_id": f"<|VISION_{end.upper()}|>" for end in _ENDS},
    ),
    "cosmos3_edge": Needs(
        unbuilt="its processor leaves out the mm_token_type_ids that its model needs"
    ),
    "deepseek_ocr2": Needs(unbuilt=_NO_RULE),
    "diffusion_gemma": Needs(unbuilt="it writes by diffusion, and not a token at a time"),
    "emu3": _QUANTISED,
    "exaone4_5": Needs(config={"vision_config": {"hidden_size": 1280}}),
    "fun_asr_nano": Needs(shrunk={"adaptor_config": {"hidden_size": 128, "intermediate_size": 32}}),
    "gemma3": replace(_GEMMA3, config={"vision_config": {"vision_use_head": False}}),
    "gemma3n": _TIMM,
    "gemma4": _GEMMA4,
    "gemma4_unified": replace(_GEMMA4, config=_GEMMA4_IMAGE),
    "glm46v": _GLM4V,
    "glm4v": _GLM4V,
    "glm4v_moe": _GLM4V,
    "glmasr": Needs(shrunk={"audio_config": {"intermediate_size": 512}}),
    "got_ocr2": Needs(
        unbuilt="its processor writes a prompt of its own, and takes no conversation"
    ),
    "granite4_vision": Needs(shrunk={"qformer_config": {"intermediate_size": 3072}}),
    "hunyuan_vl": Needs(config=_text(rope_parameters=_rope(24, 20, 20))),
    "idefics3": _FEW_TILES,
    "inkling_mm_model": Needs(unbuilt="its model needs SciPy, which the reference does not have"),
    "internvl": Needs(preprocessor={"max_patches": 2}),
    "lfm2_vl": Needs(
        config={
            "vision_config": {"vision_use_head": False},
            **_text(layer_types=["conv", "full_attention"] * 16),
        },
        shrunk=_text(block_dim=160, conv_dim=160),
    ),
    "lfm3_vl": Needs(
        preprocessor=_QWEN3.preprocessor,
        markers={kind: f"<|vision_start|><|{kind}|><|vision_end|>" for kind in ("image", "video")},
    ),
    "llama4": Needs(
        config={"vision_config": {"vision_output_dim": 4096}},
        shrunk={
            "vision_config": {
                "intermediate_size": 704,
                **dict.fromkeys(["projector_input_dim", "projector_output_dim"], 128),
                "vision_output_dim": 128,
            }
        },
    ),
    "minicpmv4_7": Needs(
        config={"mrope_mode": "canvas", **_text(model_type="qwen3_5_text", **_QWEN3_5_TEXT)},
        ids={
            **{f"{of}_{end}_id": f"<{of}_{end}>" for of in ("image", "slice") for end in _ENDS},
            "newline_id": "Ċ",  # As a byte-level tokenizer spells it.
        },
    ),
    "minimax_m3_vl": Needs(
        left_out={"video": "its processor raises on a video unless asked to resize"}
    ),
    "molmo3": Needs(unbuilt="it has an input for each token that the reference cannot extend"),
    "muse_glimmer": _MUSE,
    "muse_spark": _MUSE,
    "nemotron_h_omni": Needs(left_out={"audio": "its default config has no audio tower"}),
    "ovis2": Needs(unbuilt=_NO_RULE),
    "paddleocr_vl": Needs(
        config=_QWEN2_ROPE,
        markers={"image": "<|IMAGE_START|><|IMAGE_PLACEHOLDER|><|IMAGE_END|>"},
        ids={"vision_start_token_id": "<|IMAGE_START|>", "vision_end_token_id": "<|IMAGE_END|>"},
    ),
    "paligemma": Needs(
        markers={"image": ""}, preprocessor={**_square(224), "image_seq_length": 256}
    ),
    "perception_lm": _TIMM,
    "qwen2_5_omni": _OMNI,
    "qwen2_5_vl": replace(_QWEN_VL, config={**_QWEN2_ROPE, "vision_config": {"hidden_size": 1280}}),
    "qwen2_vl": replace(
        _QWEN_VL, config={**_QWEN2_ROPE, "vision_config": {"hidden_size": 8192, "in_chans": 3}}
    ),
    "qwen3_5": _QWEN3_5,
    "qwen3_5_moe": _QWEN3_5,
    "qwen3_asr": Needs(
        config={
            "audio_config": {
                "output_dim": 2048,
                "downsample_hidden_size": 32,
                "conv_chunksize": 500,
            }
        },
        markers={"audio": "<|audio_start|><|audio_pad|><|audio_end|>"},
    ),
    "qwen3_omni_moe": _OMNI,
    "qwen3_vl": _QWEN3_VL,
    "qwen3_vl_moe": replace(
        _QWEN3_VL,
        shrunk=_text(norm_topk_prob=True, moe_intermediate_size=96),
        transposed=("experts.gate_up_proj", "experts.down_proj"),
    ),
    "qwen4_exp": replace(
        _QWEN_VL,
        config=_text(
            **_QWEN3_5_TEXT,
            indexer_n_heads=4,
            indexer_kv_heads=1,
            indexer_head_dim=256,
            indexer_budget=2048,
            indexer_compress_ratio=4,
        ),
    ),
    "shieldgemma2": Needs(unbuilt="it classifies images, and generates no text"),
    "smolvlm": Needs(preprocessor={"size": {"longest_edge": 728}}),
    "step3p7": Needs(config=_text(sliding_window=512)),
    "t5gemma2": Needs(
        unbuilt="its prompt goes to an encoder, and its output layer is no plain matrix"
    ),
    "unlimited_ocr": Needs(unbuilt=_NO_RULE),
    "vibevoice": Needs(unbuilt="it makes speech"),
    "vibevoice_asr": Needs(
        shrunk={
            f"{kind}_tokenizer_encoder_config": {
                "num_filters": 2,
                "depths": [1] * 7,
                "vae_std": 0.0,
            }
            for kind in ("acoustic", "semantic")
        }
    ),
}


def needs(model_type: str) -> Needs:
    return FAMILIES.get(model_type, Needs())
