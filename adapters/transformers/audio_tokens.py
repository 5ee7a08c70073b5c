"""Audio token counts: what each processor reserves, and what a tiny real encoder yields."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.blanks import (
    RATE,
    over_an_hour,
    over_ten_minutes,
    silence,
    too_long,
)
from portproof.adapters.huggingface import processors
from portproof.adapters.huggingface import tiny_models as tiny
from portproof.adapters.huggingface.processors import upstream
from portproof.adapters.signals import Missing
from portproof.adapters.transformers import BACKEND

_MODELS = "transformers.models"
_WHISPER = "transformers:WhisperFeatureExtractor"
_QWEN3 = "transformers:Qwen3OmniMoeProcessor"

entry = partial(BACKEND.entry, cap=over_ten_minutes, limit=30)
cutting = partial(entry, cap=over_an_hour)


def _extract(extractor: Any, num_samples: int, **options: Any) -> Any:
    return extractor(silence(num_samples), sampling_rate=RATE, return_tensors="pt", **options)


@cutting("whisper_frames", "mask", _WHISPER, absent="<4.27")
def whisper_mask(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor(), padding="longest", return_attention_mask=True)
    if "attention_mask" not in extract(RATE):
        raise Missing(f"{_WHISPER} returns no attention mask")
    return lambda num_samples: extract(num_samples)["attention_mask"].sum()


@cutting("whisper_frames", "encoder", _WHISPER, absent="<4.23", timed=False)
def whisper_features(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor(), padding="longest")
    return lambda num_samples: extract(num_samples)["input_features"].shape[-1]


@cutting(
    "whisper_frames",
    "encoder",
    f"{_MODELS}.whisper.modeling_whisper:WhisperEncoder",
    facet="rows",
    absent="<4.23",
    timed=False,
)
def whisper_rows(encoder: Any, device: str) -> Function:
    extract = partial(_extract, upstream("WhisperFeatureExtractor")())
    config = upstream("WhisperConfig")(**tiny.AUDIO, decoder_attention_heads=1)
    model = tiny.build(encoder, config, device)
    return lambda num_samples: tiny.rows(model(extract(num_samples).to(device).input_features)[0])


def _prompter(processor: Any, text: str) -> Callable[..., Any]:
    """Processes a batch that has the prompt once for each length given."""
    keyword = "audio" if "audio" in inspect.signature(processor.__call__).parameters else "audios"

    def process(*lengths: int) -> Any:
        options = {"padding": True} if len(lengths) > 1 else {}
        return processor(
            text=[text] * len(lengths),
            sampling_rate=RATE,
            return_tensors="pt",
            **{keyword: [silence(length) for length in lengths], **options},
        )

    return process


def _placeholders(processor: Any) -> Callable[..., Any]:
    """Counts those of the first clip."""
    if not hasattr(processor, "audio_token"):
        raise Missing(f"{type(processor).__name__}.audio_token was not found")
    process = _prompter(processor, processor.audio_token)
    token = processor.tokenizer.convert_tokens_to_ids(processor.audio_token)
    return lambda num_samples, *more: (process(num_samples, *more)["input_ids"][0] == token).sum()


@cutting("qwen2_audio_tokens", "estimator", "transformers:Qwen2AudioProcessor", absent="<4.48")
def qwen2_estimator(_: Any, device: str) -> Function:
    """Before 4.48 the model made room for a clip itself, and the processor reserved nothing."""
    return _placeholders(processors.qwen2_audio())


@cutting(
    "qwen2_audio_tokens",
    "encoder",
    "transformers:Qwen2AudioForConditionalGeneration",
    absent="<4.45",
    timed=False,
)
def qwen2_encoder(model_class: Any, device: str) -> Function:
    """Only a whole forward pass picks the clip's rows out of the encoder's 750."""
    processor = processors.qwen2_audio()
    process = _prompter(processor, "<|audio_bos|><|AUDIO|><|audio_eos|>")
    model = tiny.build(model_class, tiny.qwen2_audio_config(processor), device)
    return lambda num_samples: tiny.rows(model(**process(num_samples).to(device)).logits[:, 1:-1])


@entry("qwen3_audio_tokens", "estimator", _QWEN3, absent="<4.57")
def qwen3_estimator(_: Any, device: str) -> Function:
    return _placeholders(processors.qwen3_omni())


@entry("qwen3_audio_tokens", "batched", _QWEN3, absent="<4.57")
def qwen3_beside_a_longer_clip(_: Any, device: str) -> Function:
    count = _placeholders(processors.qwen3_omni())
    return lambda num_samples: count(num_samples, num_samples + RATE // 10)


@entry(
    "qwen3_audio_tokens",
    "encoder",
    f"{_MODELS}.qwen3_omni_moe.modeling_qwen3_omni_moe:Qwen3OmniMoeAudioEncoder",
    absent="<4.57",
    timed=False,
)
def qwen3_encoder(encoder: Any, device: str) -> Function:
    process = _prompter(processors.qwen3_omni(), "<|audio_pad|>")
    config = encoder.config_class(
        **tiny.AUDIO, output_dim=tiny.WIDTH, downsample_hidden_size=1, n_window=50
    )
    model = tiny.build(encoder, config, device)

    def count(num_samples: int) -> int:
        inputs = process(num_samples).to(device)
        frames = inputs["feature_attention_mask"].sum(-1)
        return tiny.rows(model(inputs["input_features"][0], feature_lens=frames)[0])

    return count


@entry(
    "phi4_audio_tokens", "estimator", "transformers:Phi4MultimodalFeatureExtractor", absent="<4.51"
)
def phi4_estimator(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor())
    return lambda num_samples: extract(num_samples)["audio_embed_sizes"][0]


@entry(
    "phi4_audio_tokens",
    "encoder",
    "transformers:Phi4MultimodalAudioModel",
    absent="<4.51",
    cap=too_long,
    timed=False,
)
def phi4_encoder(encoder: Any, device: str) -> Function:
    extract = partial(_extract, upstream("Phi4MultimodalFeatureExtractor")())
    widths = ("hidden_size", "intermediate_size", "ext_pw_out_channel")
    # Old releases have the second.
    spellings = ("depthwise_separable_out_channel", "depthwise_seperable_out_channel")
    config = upstream("Phi4MultimodalAudioConfig")(
        **dict.fromkeys((*widths, *spellings), tiny.WIDTH),
        num_blocks=1,
        num_attention_heads=1,
        nemo_conv_channels=1,
    )
    model = tiny.build(encoder, config, device)
    return lambda num_samples: tiny.rows(
        model(extract(num_samples)["audio_input_features"].to(device), None)
    )
