"""The publishers' processors, built without a download, for the backends that run on them.

Settings that bear on a count are the classes' defaults, or the tile and patch sizes of the
published models. The tokenizer is a toy, and pixels are resized the cheapest way.
"""

from __future__ import annotations

from typing import Any

from portproof.adapters.backend import resolve

#: A word of the toy vocabulary, to stand around and between placeholders.
WORD = "a"
_CHEAP_PIXELS = {"resample": 0, "do_rescale": False, "do_normalize": False}


def upstream(name: str) -> Any:
    """One of transformers' public names."""
    return resolve(f"transformers:{name}")


def tokenizer(kind: str = "PreTrainedTokenizerFast", /, **special: str) -> Any:
    """Knows `WORD` and the special tokens. Like Gemma's, it has a token for a run of newlines."""
    from tokenizers import Regex, Tokenizer, models, pre_tokenizers

    words = ["<unk>", "<pad>", WORD, *("\n" * run for run in range(1, 9)), *special.values()]
    toy = Tokenizer(models.WordLevel({word: id for id, word in enumerate(words)}, "<unk>"))
    toy.pre_tokenizer = pre_tokenizers.Split(Regex(r"\n+"), "isolated")
    toy.add_special_tokens(list(special.values()))
    return upstream(kind)(
        tokenizer_object=toy,
        unk_token="<unk>",
        pad_token="<pad>",
        extra_special_tokens=special,
        model_input_names=["input_ids", "attention_mask"],
    )


def whisper() -> Any:
    return upstream("WhisperProcessor")(upstream("WhisperFeatureExtractor")(), tokenizer())


def qwen2_audio() -> Any:
    return upstream("Qwen2AudioProcessor")(
        upstream("WhisperFeatureExtractor")(feature_size=128),
        tokenizer(
            audio_token="<|AUDIO|>",
            audio_bos_token="<|audio_bos|>",
            audio_eos_token="<|audio_eos|>",
        ),
    )


def qwen3_omni() -> Any:
    insists_on_its_own_class = upstream("__version__").startswith("4.")
    return upstream("Qwen3OmniMoeProcessor")(
        image_processor=upstream("Qwen2VLImageProcessor")(),
        video_processor=upstream("Qwen2VLVideoProcessor")(),
        feature_extractor=upstream("WhisperFeatureExtractor")(feature_size=128),
        tokenizer=tokenizer(
            "Qwen2TokenizerFast" if insists_on_its_own_class else "PreTrainedTokenizerFast",
            audio_token="<|audio_pad|>",
            audio_bos_token="<|audio_start|>",
            audio_eos_token="<|audio_end|>",
            image_token="<|image_pad|>",
            video_token="<|video_pad|>",
            vision_bos_token="<|vision_start|>",
            vision_eos_token="<|vision_end|>",
        ),
    )


#: Gemma 3 pools each view to 16 × 16 tokens whatever its size, so the views are made that small.
GEMMA3_VIEW = 16


def gemma3() -> Any:
    size = {"height": GEMMA3_VIEW, "width": GEMMA3_VIEW}
    return upstream("Gemma3Processor")(
        upstream("Gemma3ImageProcessor")(size=size, **_CHEAP_PIXELS),
        tokenizer(
            image_token="<image_soft_token>",
            boi_token="<start_of_image>",
            eoi_token="<end_of_image>",
        ),
    )


def llava_next() -> Any:
    processor = upstream("LlavaNextProcessor")(
        upstream("LlavaNextImageProcessor")(
            size={"shortest_edge": 336}, crop_size={"height": 336, "width": 336}, **_CHEAP_PIXELS
        ),
        tokenizer(image_token="<image>"),
        patch_size=14,
        vision_feature_select_strategy="default",
    )
    # CLIP's class token. Releases before 4.47 always count it, and take no such argument.
    processor.num_additional_image_tokens = 1
    return processor


def llava_onevision() -> Any:
    return upstream("LlavaOnevisionProcessor")(
        image_processor=upstream("LlavaOnevisionImageProcessor")(**_CHEAP_PIXELS),
        video_processor=upstream("LlavaOnevisionVideoProcessor")(),
        tokenizer=tokenizer(image_token="<image>", video_token="<video>"),
        num_image_tokens=729,
        vision_feature_select_strategy="full",
    )
