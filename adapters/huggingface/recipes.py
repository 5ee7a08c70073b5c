"""What cannot be read off a family's classes, as data. A family not listed needs nothing."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Recipe:
    """Fields that are mappings by modality have the keys "image", "video" and "audio"."""

    #: By modality, what stands for one item in a prompt, if not the processor's `image_token` and
    #: so on. None is for a processor that takes no text beside an item.
    prompt: Mapping[str, str | None] = field(default_factory=dict)
    #: By modality, the tokens that the encoder's rows replace, if not that same token.
    placeholders: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Whether transformers' estimator counts the tokens around and between the placeholders too.
    #: It is declared, since taking whichever count fits would hide a defect.
    estimates_span: bool = False
    #: The modality for which the processor writes no placeholder. Its encoder is the standard.
    by_encoder: str | None = None
    #: Where a backend may pad a clip to a whole hop: "in a batch", as the processor itself does
    #: beside a longer clip, or "always", as `qwen3_audio_tokens` allows.
    may_pad_hop: str | None = None
    #: The tokenizer's named tokens, where their spelling matters, and further special tokens.
    tokens: Mapping[str, str] = field(default_factory=dict)
    spelled: Sequence[str] = ()
    #: The config's ids that are not named after a token of the processor's, and their tokens.
    ids: Mapping[str, str] = field(default_factory=dict)
    #: Whether the tokenizer must start each text with a token for a space, as SentencePiece does.
    leading_space: bool = False
    #: The processor's arguments that have no usable default, and those that the config holds.
    init: Mapping[str, Any] = field(default_factory=dict)
    from_config: Mapping[str, str] = field(default_factory=dict)
    #: By modality, further arguments for each call.
    call: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Whether images go in one flat list, not in a list for each prompt.
    flat: bool = False
    #: Whether the processor goes through its ids one by one, which is slow once they are a tensor.
    scans_ids: bool = False
    #: What stands in for class defaults that are missing or do not fit each other: in the config,
    #: and in the image processor or feature extractor.
    config: Mapping[str, Any] = field(default_factory=dict)
    preprocessor: Mapping[str, Any] = field(default_factory=dict)
    #: The family whose image processor or feature extractor it borrows.
    like: str | None = None
    #: Why its counts cannot be checked.
    unchecked: str | None = None


def _same(*names: str) -> dict[str, str]:
    return {name: name for name in names}


def _square(side: int) -> dict[str, Any]:
    return {"size": {"height": side, "width": side}}


_NO_TEXT = {"image": None}
_ADDED_TO_TEXT = {"image": "a", "video": "a"}
_LLAVA = Recipe(from_config=_same("patch_size", "vision_feature_select_strategy"))
_QUERIES = Recipe(prompt=_ADDED_TO_TEXT, from_config=_same("num_query_tokens"))
_NEWLINES = ["\n" * run for run in range(1, 5)]
_GEMMA = {"boi_token": "<start_of_image>", "eoi_token": "<end_of_image>"}
_GEMMA3 = Recipe(
    prompt={"image": "<start_of_image>"},
    placeholders={"image": ["<image_soft_token>"]},
    tokens={**_GEMMA, "image_token": "<image_soft_token>"},
    from_config={"image_seq_length": "mm_tokens_per_image"},
    spelled=_NEWLINES,
    scans_ids=True,
    config={"vision_config": {"patch_size": 14}},
    preprocessor=_square(896),
)
_GEMMA4 = Recipe(
    tokens={
        "image_token": "<|image|>",
        "boi_token": "<|image>",
        "eoi_token": "<image|>",
        "audio_token": "<|audio|>",
        "boa_token": "<|audio>",
        "eoa_token": "<audio|>",
    },
    config={
        "vision_config": {"default_output_length": 280, "num_soft_tokens": 280},
        "audio_config": {},
    },
    like="gemma4",
)
_GLM = Recipe(
    prompt={
        "image": "<|begin_of_image|><|image|><|end_of_image|>",
        "video": "<|begin_of_video|><|video|><|end_of_video|>",
    },
    placeholders={"video": ["<|image|>"]},
    ids={
        f"{modality}_{end}_token_id": f"<|{word}_of_{modality}|>"
        for modality in ("image", "video")
        for end, word in (("start", "begin"), ("end", "end"))
    },
)
_QWEN_VISION = {
    "image": "<|vision_start|><|image_pad|><|vision_end|>",
    "video": "<|vision_start|><|video_pad|><|vision_end|>",
}
_QWEN_AUDIO = {"audio_bos_token": "<|audio_start|>", "audio_eos_token": "<|audio_end|>"}
_INTERNVL = {
    "start_image_token": "<img>",
    "end_image_token": "</img>",
    "context_image_token": "<IMG_CONTEXT>",
}
_TILES = [f"<row_{row}_col_{column}>" for row in range(1, 7) for column in range(1, 7)]
_IDEFICS3 = Recipe(spelled=_TILES, config={"vision_config": {"image_size": 364, "patch_size": 14}})
_GRANITE_CANVASES = [[384 * rows, 384 * columns] for rows in (1, 2, 3) for columns in (1, 2, 3)]
_IMAGE_AND_VIDEO = {"image_token": "<|image|>", "video_token": "<|video|>"}
_MINICPM = Recipe(tokens={"image_token": "<|image_pad|>", "video_token": "<|video_pad|>"})
_PATCH_16 = {"patch_size": 16}
_KEEPS_METADATA = Recipe(preprocessor={"return_metadata": True})
_PALIGEMMA = Recipe(spelled=_NEWLINES, preprocessor={"image_seq_length": 256})
_ACTIONS = Recipe(unchecked="it is a robot's policy, whose prompt holds its state")
_ATTENDS = Recipe(unchecked="it attends to an image, and replaces no placeholder")
_SPEAKS = Recipe(unchecked="it makes speech, and its processor needs a codec's weights")

#: By `model_type`, or by the name of the processor's class.
RECIPES: dict[str, Recipe] = {
    "llava_onevision1_5": Recipe(preprocessor={"temporal_patch_size": 1}),
    **dict.fromkeys(("minicpm_ocr", "minicpmv4_6", "minicpmv4_7"), _MINICPM),
    "modernvbert": Recipe(
        spelled=_TILES,
        init={"image_seq_len": 64},
        config={"vision_config": {"image_size": 512}},
        preprocessor={"size": {"longest_edge": 2048}, "max_image_size": {"longest_edge": 512}},
    ),
    "t5gemma2": replace(_GEMMA3, config={"encoder": _GEMMA3.config}),
    "vipllava": replace(_LLAVA, init={"vision_feature_select_strategy": "default"}),
    "AriaProcessor": Recipe(config={"vision_config": {"image_size": 980, "patch_size": 14}}),
    "AyaVisionProcessor": Recipe(
        placeholders={"image": ["<|IMG_PATCH|>"]},
        config={"vision_config": {"model_type": "siglip_vision_model", "patch_size": 14}},
        preprocessor=_square(364),
    ),
    "Blip2Processor": _QUERIES,
    "Cohere2VisionProcessor": Recipe(estimates_span=True),
    "ColModernVBertProcessor": Recipe(spelled=_TILES, like="idefics3"),
    "ColPaliProcessor": replace(_PALIGEMMA, prompt=_NO_TEXT, flat=True),
    "ColQwen2Processor": Recipe(prompt=_NO_TEXT, flat=True),
    "Cosmos3EdgeProcessor": _KEEPS_METADATA,
    "CsmProcessor": _SPEAKS,
    "DiaProcessor": _SPEAKS,
    "Dots3NoteProcessor": Recipe(preprocessor={"patch_size": 14, "temporal_patch_size": 1}),
    "Emu3Processor": Recipe(flat=True),
    "Ernie4_5_VLMoeProcessor": Recipe(
        tokens={
            "image_token": "<|IMAGE_PLACEHOLDER|>",
            "image_start_token": "<|IMAGE_START|>",
            "image_end_token": "<|IMAGE_END|>",
            "video_token": "<|VIDEO_PLACEHOLDER|>",
            "video_start_token": "<|VIDEO_START|>",
            "video_end_token": "<|VIDEO_END|>",
        },
        preprocessor={"draw_on_frames": False},
    ),
    "Florence2Processor": Recipe(
        prompt=_ADDED_TO_TEXT,
        preprocessor={
            "image_seq_length": 577,
            "size": {"height": 768, "width": 768},
            "do_center_crop": False,
        },
    ),
    "FuyuProcessor": Recipe(
        prompt=_ADDED_TO_TEXT, spelled=["|SPEAKER|", "|NEWLINE|"], leading_space=True
    ),
    "Gemma3Processor": _GEMMA3,
    "Gemma3nProcessor": Recipe(
        tokens={
            **_GEMMA3.tokens,
            "audio_token": "<audio_soft_token>",
            "boa_token": "<start_of_audio>",
            "eoa_token": "<end_of_audio>",
        },
        spelled=_NEWLINES,
    ),
    "Gemma4Processor": _GEMMA4,
    "Gemma4UnifiedProcessor": _GEMMA4,
    "EmbeddingGemma2Processor": _GEMMA4,
    "Glm46VProcessor": _GLM,
    "Glm4vProcessor": _GLM,
    "Glm5NextProcessor": _GLM,
    "GotOcr2Processor": Recipe(prompt=_NO_TEXT, flat=True, preprocessor=_square(1024)),
    "Granite4VisionProcessor": Recipe(
        from_config=_same("patch_size", "vision_feature_select_strategy", "downsample_rate"),
        config={
            "downsample_rate": "4/8",
            "deepstack_layer_map": [[-1, 0]],
            "vision_feature_select_strategy": "full",
            "image_grid_pinpoints": _GRANITE_CANVASES,
            "vision_config": {"model_type": "siglip_vision_model", "patch_size": 16},
        },
        preprocessor={
            **_square(384),
            "crop_size": _square(384)["size"],
            "image_grid_pinpoints": _GRANITE_CANVASES,
        },
    ),
    "GraniteSpeechProcessor": Recipe(config={"projector_config": {"encoder_hidden_size": 1024}}),
    "GlmImageProcessor": Recipe(
        unchecked="it makes images, and its prompt holds the one to be made"
    ),
    "GraniteDoclingProcessor": Recipe(estimates_span=True),
    "HiggsAudioV2Processor": _SPEAKS,
    "HunYuanVLProcessor": Recipe(
        prompt={"image": "<image_start><image><image_end>"},
        config={"text_config": {"head_dim": 128}},
    ),
    "IdeficsProcessor": _ATTENDS,
    "Idefics3Processor": _IDEFICS3,
    "InstructBlipProcessor": _QUERIES,
    "InstructBlipVideoProcessor": Recipe(
        unchecked="its processor takes a video as images, and always reserves for 4 frames"
    ),
    "InternVLProcessor": Recipe(
        tokens={**_INTERNVL, "video_token": "<video>"},
        placeholders={"video": ["<IMG_CONTEXT>"]},
        preprocessor=_square(448),
    ),
    "Lfm3VlProcessor": Recipe(tokens=_IMAGE_AND_VIDEO, preprocessor=_PATCH_16),
    "Llama4Processor": Recipe(
        placeholders={"image": ["<|patch|>"]},
        config={"vision_config": {"hidden_size": 1408, "vision_output_dim": 4096}},
    ),
    "JanusProcessor": Recipe(config={"vision_config": {"projection_dim": 4096}}),
    "LlavaNextProcessor": _LLAVA,
    "LlavaNextVideoProcessor": _LLAVA,
    "LlavaOnevisionProcessor": replace(_LLAVA, init={"num_image_tokens": 729}),
    "LlavaProcessor": _LLAVA,
    "MiniMaxM3VLProcessor": Recipe(
        spelled=[f"]<]{name}[>[" for name in ("image", "video", "start of image", "end of image")],
        call={"video": {"do_resize": True}},
    ),
    "MllamaProcessor": _ATTENDS,
    "Molmo2Processor": Recipe(
        placeholders={"image": ["<im_patch>"], "video": ["<im_patch>"]},
        ids={"image_patch_id": "<im_patch>"},
        config={"adapter_config": {"text_hidden_size": 4096}},
    ),
    "Molmo3Processor": Recipe(
        tokens=_IMAGE_AND_VIDEO,
        placeholders={"image": ["<image_patch>", "<image_low_res>"], "video": ["<image_patch>"]},
    ),
    "MuseGlimmerProcessor": _KEEPS_METADATA,
    "MuseSparkProcessor": _KEEPS_METADATA,
    "MusicFlamingoProcessor": Recipe(like="audioflamingo3"),
    "NemotronH_Omni_Reasoning_V3Processor": Recipe(
        like="parakeet_ctc",
        placeholders={"video": ["<image>"]},
        preprocessor={"norm_mean": [0.5] * 3, "norm_std": [0.5] * 3},
    ),
    "NeoMMEProcessor": Recipe(prompt=_NO_TEXT),
    "Ovis2Processor": Recipe(
        placeholders={"image": ["<IMG_ATOM>"]},
        preprocessor=_square(448),
        config={"vision_config": {"hidden_stride": 2}},
    ),
    "PI05Processor": _ACTIONS,
    "PI0Processor": _ACTIONS,
    "PaddleOCRVLProcessor": Recipe(tokens={"image_token": "<|IMAGE_PLACEHOLDER|>"}),
    "PaliGemmaProcessor": _PALIGEMMA,
    "PerceptionLMProcessor": Recipe(init={"patch_size": 14}),
    "PixtralProcessor": Recipe(from_config=_same("patch_size", "spatial_merge_size")),
    "PocketTTSProcessor": _SPEAKS,
    "QianfanOCRProcessor": Recipe(
        prompt={"image": "<image>"}, tokens=_INTERNVL, preprocessor=_square(448)
    ),
    "Qwen2AudioProcessor": Recipe(prompt={"audio": "<|audio_bos|><|AUDIO|><|audio_eos|>"}),
    "Qwen2_5OmniProcessor": Recipe(
        tokens={
            "image_token": "<|IMAGE|>",
            "video_token": "<|VIDEO|>",
            "audio_token": "<|AUDIO|>",
            "audio_bos_token": "<|audio_bos|>",
            "audio_eos_token": "<|audio_eos|>",
            "vision_bos_token": "<|vision_bos|>",
            "vision_eos_token": "<|vision_eos|>",
        }
    ),
    "Qwen3ASRProcessor": Recipe(
        tokens={**_QWEN_AUDIO, "audio_token": "<|audio_pad|>"}, may_pad_hop="in a batch"
    ),
    "Qwen3OmniMoeProcessor": Recipe(
        tokens={
            **_QWEN_AUDIO,
            "image_token": "<|image_pad|>",
            "video_token": "<|video_pad|>",
            "audio_token": "<|audio_pad|>",
            "vision_bos_token": "<|vision_start|>",
            "vision_eos_token": "<|vision_end|>",
        },
        may_pad_hop="always",
    ),
    "Qwen3VLProcessor": Recipe(prompt=_QWEN_VISION, preprocessor=_PATCH_16),
    "ShieldGemma2Processor": replace(
        _GEMMA3,
        init={"chat_template": "{{ '<start_of_image>' }}", "policy_definitions": {"any": "a"}},
    ),
    "SmolVLMProcessor": replace(_IDEFICS3, placeholders={"video": ["<image>"]}),
    "VideoLlama3Processor": Recipe(call={"video": {"use_token_compression": False}}),
    "VoxtralProcessor": Recipe(
        unchecked="mistral-common writes its placeholders, not the processor"
    ),
    "WhisperProcessor": Recipe(by_encoder="audio"),
}


def recipe(model_type: str, processor_class: str) -> Recipe:
    return RECIPES.get(model_type) or RECIPES.get(processor_class) or Recipe()
