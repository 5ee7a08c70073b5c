"""The times that vLLM's transcription server gives to the segments of each chunk."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.vllm import BACKEND

_SERVING = "vllm.entrypoints.speech_to_text.base.serving:SpeechToTextBaseServing"
#: Whisper's timestamp tokens, one for each 20 ms, come after all others.
_A_SECOND, _WORD, _END, _TIME_0 = 50, 1, 2, 3
_TOKENIZER = StandIn(encode=lambda *_, **__: [_TIME_0], decode=str, eos_token_id=_END)


def _not_the_servers(arguments: Mapping[str, Any]) -> str | None:
    spans = [(0, 0), *(span for chunk in arguments["chunks"] for span in chunk)]
    tiled = all(earlier[1] == later[0] for earlier, later in pairwise(spans))
    if not tiled or any(len(chunk) > 1 for chunk in arguments["chunks"]):
        return "the server's chunks are single spans that neither overlap nor leave gaps"
    ticks = np.array([time for words in arguments["times"] for time in words]) * _A_SECOND
    return None if np.allclose(ticks, ticks.round(), 0) else "its times come in steps of 20 ms"


async def _offsets(prepare: Any, lengths: Sequence[int], rate: int) -> Any:
    """Where the server says that each chunk starts."""

    async def decode_and_chunk(audio: bytes) -> Any:
        return [np.broadcast_to(np.float32(0), length) for length in lengths], sum(lengths) / rate

    async def render(prompts: Any) -> Any:
        return prompts

    prompt = {"encoder_prompt": {"prompt": ""}, "decoder_prompt": {"prompt": ""}}
    server = StandIn(
        _decode_and_chunk_speech_async=decode_and_chunk,
        _preprocess_verbose_prompt=lambda parsed: parsed,
        asr_config=StandIn(sample_rate=rate),
        model_cls=StandIn(validate_language=str, get_generation_prompt=lambda _: prompt),
        model_config=None,
        renderer=StandIn(render_cmpl_async=render),
        task_type="transcribe",
    )
    request = StandIn(
        language="en", to_language=None, response_format="verbose_json", build_stt_params=dict
    )
    return (await prepare(server, request, b"", "request"))[2]


@BACKEND.entry(
    "clip_times",
    "segments",
    f"{_SERVING}._get_verbose_segments",
    unsupported=_not_the_servers,
    supplies=copies("the adapter makes tokens of the times"),
)
def _clip_times(segments: Any, device: str) -> Function:
    prepare = resolve(f"{_SERVING}._preprocess_speech_to_text")

    def in_clip(words: Any, offset: float) -> Any:
        # The server takes a first segment to start at 0, so one of no length is put there.
        tokens = [_WORD, _TIME_0]
        for start, end in words:
            tokens += _TIME_0 + round(start * _A_SECOND), _WORD, _TIME_0 + round(end * _A_SECOND)
        log_probs = [{token: StandIn(logprob=0.0)} for token in tokens]
        server, request = StandIn(tokenizer=_TOKENIZER), StandIn(temperature=0.0)
        found = segments(server, (*tokens, _END), log_probs, request, StandIn, offset)
        return [(segment.start, segment.end) for segment in found[1:]]

    def clip_times(chunks: Sequence[Any], times: Sequence[Any], sample_rate: int) -> Any:
        lengths = [end - begin for ((begin, end),) in chunks]
        offsets = asyncio.run(_offsets(prepare, lengths, sample_rate))
        return [in_clip(words, offset) for words, offset in zip(times, offsets, strict=True)]

    return clip_times
