"""Audio token counts: what each processor reserves, and what its encoder yields."""

from __future__ import annotations

from functools import partial
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.blanks import RATE, over_ten_minutes, silence, too_long
from portproof.adapters.huggingface.blanks import cheaply
from portproof.adapters.signals import Missing
from portproof.adapters.transformers import BACKEND
from portproof.adapters.transformers._golden import encoder, family

_MODELS = "transformers.models"
_WHISPER = "transformers:WhisperFeatureExtractor"
_QWEN3 = "transformers:Qwen3OmniMoeProcessor"

_COSTLY: dict[str, Any] = {"cap": over_ten_minutes, "limit": 30, "timed": False}


def _extract(extractor: Any, num_samples: int, **options: Any) -> Any:
    clip = silence(num_samples)
    return cheaply(lambda real: extractor(clip, sampling_rate=RATE, return_tensors="pt", **options))


def _placeholders(kind: str, neighbour: int = 0) -> Function:
    """A `neighbour` is a second clip in the batch, longer by so many samples."""
    built = family(kind)
    if not hasattr(built.processor, "audio_token"):
        raise Missing(f"{type(built.processor).__name__}.audio_token was not found")

    def count(num_samples: int) -> int:
        sizes = [(num_samples,), *[(num_samples + neighbour,)] * bool(neighbour)]
        return built.written("audio", sizes, {})[0][0]

    return count


def _rows(kind: str, symbol: Any, device: str) -> Function:
    built = encoder(kind, "audio")
    return lambda num_samples: built.rows([(num_samples,)], {})


@BACKEND.entry("whisper_frames", "mask", _WHISPER, absent="<4.27", **_COSTLY)
def whisper_mask(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor(), padding="longest", return_attention_mask=True)
    if "attention_mask" not in extract(RATE):
        raise Missing(f"{_WHISPER} returns no attention mask")
    return lambda num_samples: extract(num_samples)["attention_mask"].sum()


@BACKEND.entry("whisper_frames", "encoder", _WHISPER, absent="<4.23", **_COSTLY)
def whisper_features(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor(), padding="longest")
    return lambda num_samples: extract(num_samples)["input_features"].shape[-1]


@BACKEND.entry(
    "qwen2_audio_tokens", "estimator", "transformers:Qwen2AudioProcessor", absent="<4.48", **_COSTLY
)
def qwen2_estimator(_: Any, device: str) -> Function:
    """Before 4.48 the model made room for a clip itself, and the processor reserved nothing."""
    return _placeholders("qwen2_audio")


@BACKEND.entry(
    "qwen2_audio_tokens",
    "encoder",
    "transformers:Qwen2AudioForConditionalGeneration",
    absent="<4.48",
    **_COSTLY,
)
def qwen2_encoder(symbol: Any, device: str) -> Function:
    _placeholders("qwen2_audio")  # The rows are counted where they replace the placeholders.
    return _rows("qwen2_audio", symbol, device)


@BACKEND.entry("qwen3_audio_tokens", "estimator", _QWEN3, absent="<4.57", **_COSTLY)
def qwen3_estimator(_: Any, device: str) -> Function:
    return _placeholders("qwen3_omni_moe")


@BACKEND.entry("qwen3_audio_tokens", "batched", _QWEN3, absent="<4.57", **_COSTLY)
def qwen3_beside_a_longer_clip(_: Any, device: str) -> Function:
    return _placeholders("qwen3_omni_moe", neighbour=RATE // 10)


@BACKEND.entry(
    "phi4_audio_tokens",
    "estimator",
    "transformers:Phi4MultimodalFeatureExtractor",
    absent="<4.51",
    **_COSTLY,
)
def phi4_estimator(extractor: Any, device: str) -> Function:
    extract = partial(_extract, extractor())
    return lambda num_samples: extract(num_samples)["audio_embed_sizes"][0]


BACKEND.entry(
    "whisper_frames",
    "encoder",
    f"{_MODELS}.whisper.modeling_whisper:WhisperEncoder",
    facet="rows",
    absent="<4.23",
    **_COSTLY,
)(partial(_rows, "whisper"))
BACKEND.entry(
    "qwen3_audio_tokens",
    "encoder",
    f"{_MODELS}.qwen3_omni_moe.modeling_qwen3_omni_moe:Qwen3OmniMoeAudioEncoder",
    absent="<4.57",
    **_COSTLY,
)(partial(_rows, "qwen3_omni_moe"))
BACKEND.entry(
    "phi4_audio_tokens",
    "encoder",
    "transformers:Phi4MultimodalAudioModel",
    cap=too_long,
    limit=30,
    timed=False,
    absent="<4.51",
)(partial(_rows, "phi4_multimodal"))
