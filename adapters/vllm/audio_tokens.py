"""Audio token counts: the placeholders that vLLM reserves, and the rows that it then encodes."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import RATE, over_ten_minutes, silence
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.huggingface import processors
from portproof.adapters.huggingface import tiny_models as tiny
from portproof.adapters.huggingface.processors import upstream
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._multimodal import MODELS, create_processor, placeholders, process

_WHISPER = f"{MODELS}.whisper:WhisperForConditionalGeneration"
_QWEN2 = f"{MODELS}.qwen2_audio:Qwen2AudioForConditionalGeneration"
_PHI4 = f"{MODELS}.phi4mm:Phi4MMProcessingInfo"

costly = partial(BACKEND.entry, cap=over_ten_minutes, limit=30)


def _requester(processor: Any, prompt: str) -> Callable[[int], Any]:
    return lambda num_samples: process(processor, prompt, "audio", [(silence(num_samples), RATE)])


def _placeholders(request: Callable[[int], Any]) -> Function:
    return lambda num_samples: placeholders(request(num_samples))[0]


@cache
def _whisper() -> Any:
    return create_processor(resolve(_WHISPER), upstream("WhisperConfig")(), processors.whisper())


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
    model = _whisper().info.ctx.model_config
    return lambda num_samples: estimate(num_samples / RATE, speech, model)


@costly("whisper_frames", "estimator", f"{MODELS}.whisper:WhisperMultiModalProcessor", facet="rows")
def whisper_rows(_: Any, device: str) -> Function:
    return _placeholders(_requester(_whisper(), processors.WORD))


@cache
def _qwen2() -> tuple[Callable[[int], Any], Any]:
    hf_processor = processors.qwen2_audio()
    config = tiny.qwen2_audio_config(hf_processor)
    processor = create_processor(resolve(_QWEN2), config, hf_processor)
    return _requester(processor, hf_processor.audio_token), config


@costly("qwen2_audio_tokens", "estimator", f"{MODELS}.qwen2_audio:Qwen2AudioMultiModalProcessor")
def qwen2_estimator(_: Any, device: str) -> Function:
    return _placeholders(_qwen2()[0])


def _one_rank(device: str) -> contextlib.AbstractContextManager[Any]:
    """What vLLM's parallel layers ask of an engine while they are built."""
    resolve("vllm.distributed.parallel_state")._TP = StandIn(world_size=1, rank_in_group=0)
    if device != "cuda":
        resolve("vllm.utils.torch_utils").PIN_MEMORY = False
    configs = resolve("vllm.config")
    engine = configs.VllmConfig(device_config=configs.DeviceConfig(device))
    return configs.set_current_vllm_config(engine)  # type: ignore[no-any-return]


@costly("qwen2_audio_tokens", "encoder", f"{_QWEN2}._process_audio_input", timed=False)
def qwen2_encoder(encode: Any, device: str) -> Function:
    """The model's audio half, without the language model, which needs a running engine."""
    request, config = _qwen2()
    tower = resolve(f"{MODELS}.qwen2_audio:Qwen2AudioEncoder")
    projector = resolve(f"{MODELS}.qwen2_audio:Qwen2AudioMultiModalProjector")
    is_parallel = tower.__module__.startswith("vllm.")  # Before 0.36 it is transformers' own.
    with _one_rank(device) if is_parallel else contextlib.nullcontext():
        model = StandIn(
            audio_tower=tiny.build(tower, config.audio_config, device),
            multi_modal_projector=projector(tiny.WIDTH, tiny.WIDTH).to(device),
        )

    def count(num_samples: int) -> int:
        features = request(num_samples)["mm_kwargs"].get_data(device=device)
        (embeddings,) = encode(model, {"type": "audio_features", **features})
        return tiny.rows(embeddings)

    return count


@costly(
    "qwen3_audio_tokens",
    "estimator",
    f"{MODELS}.qwen3_omni_moe_thinker:Qwen3OmniMoeThinkerForConditionalGeneration",
)
def qwen3_estimator(model_class: Any, device: str) -> Function:
    hf_processor = processors.qwen3_omni()
    processor = create_processor(model_class, upstream("Qwen3OmniMoeConfig")(), hf_processor)
    return _placeholders(_requester(processor, hf_processor.audio_token))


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
