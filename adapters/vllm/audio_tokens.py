"""Audio token counts: the placeholders that vLLM reserves, and the rows that it then encodes."""

from __future__ import annotations

import contextlib
from collections.abc import Mapping
from functools import partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import RATE, over_ten_minutes
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.signals import ran_on
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._multimodal import MODELS
from portproof.adapters.vllm._served import served

_WHISPER = f"{MODELS}.whisper:WhisperForConditionalGeneration"
_QWEN2 = f"{MODELS}.qwen2_audio:Qwen2AudioForConditionalGeneration"
_PHI4 = f"{MODELS}.phi4mm:Phi4MMProcessingInfo"

_COSTLY: dict[str, Any] = {"cap": over_ten_minutes, "limit": 30, "timed": False}


def _placeholders(kind: str, symbol: Any, device: str) -> Function:
    count = served(kind).placeholders
    return lambda num_samples: count("audio", [(num_samples,)], {})[0]


def _several_chunks(arguments: Mapping[str, Any]) -> str | None:
    if arguments["num_samples"] > 30 * RATE:
        return "vLLM splits a clip of over 30 s, and counts all its chunks together"
    return None


@BACKEND.entry(
    "whisper_frames",
    "estimator",
    f"{_WHISPER}.get_num_audio_tokens",
    unsupported=_several_chunks,
    limit=6_000,
)
def whisper_estimator(estimate: Any, device: str) -> Function:
    speech = resolve("vllm.config:SpeechToTextConfig")(sample_rate=RATE)
    model = served("whisper").info.ctx.model_config
    return lambda num_samples: estimate(num_samples / RATE, speech, model)


BACKEND.entry(
    "whisper_frames",
    "estimator",
    f"{MODELS}.whisper:WhisperMultiModalProcessor",
    facet="rows",
    **_COSTLY,
)(partial(_placeholders, "whisper"))
BACKEND.entry(
    "qwen2_audio_tokens",
    "estimator",
    f"{MODELS}.qwen2_audio:Qwen2AudioMultiModalProcessor",
    **_COSTLY,
)(partial(_placeholders, "qwen2_audio"))
BACKEND.entry(
    "qwen3_audio_tokens",
    "estimator",
    f"{MODELS}.qwen3_omni_moe_thinker:Qwen3OmniMoeThinkerForConditionalGeneration",
    **_COSTLY,
)(partial(_placeholders, "qwen3_omni_moe"))


def _one_rank(device: str) -> contextlib.AbstractContextManager[Any]:
    """What vLLM's parallel layers ask of an engine while they are built."""
    resolve("vllm.distributed.parallel_state")._TP = StandIn(world_size=1, rank_in_group=0)
    if device != "cuda":
        resolve("vllm.utils.torch_utils").PIN_MEMORY = False
    configs = resolve("vllm.config")
    engine = configs.VllmConfig(device_config=configs.DeviceConfig(device))
    return configs.set_current_vllm_config(engine)  # type: ignore[no-any-return]


@BACKEND.entry("qwen2_audio_tokens", "encoder", f"{_QWEN2}._process_audio_input", **_COSTLY)
def qwen2_encoder(encode: Any, device: str) -> Function:
    """The model's audio half, without the language model, which needs a running engine."""
    qwen2 = served("qwen2_audio")
    config = qwen2.family.config.audio_config
    tower = resolve(f"{MODELS}.qwen2_audio:Qwen2AudioEncoder")
    projector = resolve(f"{MODELS}.qwen2_audio:Qwen2AudioMultiModalProjector")
    is_parallel = tower.__module__.startswith("vllm.")  # Before 0.36 it is transformers' own.
    with _one_rank(device) if is_parallel else contextlib.nullcontext():
        model = StandIn(
            audio_tower=tower(config).eval().requires_grad_(False).to(device),
            multi_modal_projector=projector(config.d_model, config.d_model).to(device),
        )

    def count(num_samples: int) -> int:
        features = qwen2.request("audio", [(num_samples,)], {})["mm_kwargs"].get_data(device=device)
        (embeddings,) = encode(model, {"type": "audio_features", **features})
        ran_on("gpu" if embeddings.is_cuda else "cpu")
        return len(embeddings)

    return count


@BACKEND.entry(
    "phi4_audio_tokens",
    "estimator",
    f"{_PHI4}._compute_audio_embed_size",
    note="Phi-4's config is remote code, so a stand-in holds its compression rate",
)
def phi4_estimator(embed_size: Any, device: str) -> Function:
    config = StandIn(embd_layer={"audio_embd_layer": {"compression_rate": 8}})
    info = resolve(_PHI4)(StandIn(get_hf_config=lambda: config))
    num_frames = resolve(f"{_PHI4}.get_audio_num_frames")
    return lambda num_samples: embed_size(info, num_frames(info, num_samples, RATE))
