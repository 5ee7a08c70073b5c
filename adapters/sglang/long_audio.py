"""How SGLang's transcription server cuts a long clip."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any
from unittest.mock import patch

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.sglang import BACKEND

_CHUNKING = "sglang.srt.entrypoints.openai.audio_chunking"
#: A power of two, so that upstream's seconds hold any number of samples exactly.
_RATE = 2**14
_MOST_SAMPLES = 2**25


def _several_channels(arguments: Mapping[str, Any]) -> str | None:
    return "it mixes a file's channels down to one" if arguments["samples"].ndim > 1 else None


def _too_long(arguments: Mapping[str, Any]) -> str | None:
    if arguments["samples"].size > _MOST_SAMPLES:
        return f"this entry writes a file, so it is given {_MOST_SAMPLES:,} samples at most"
    return None


@BACKEND.entry(
    "quiet_spans",
    "default",
    f"{_CHUNKING}:split_audio_energy_aware",
    unsupported=_several_channels,
    cap=_too_long,
    supplies=copies("writes the samples to a WAV file"),
    timed=False,
    note="the module's constants for the search and its window are set to each case's",
)
def _quiet_spans(split: Any, device: str) -> Function:
    import soundfile

    def quiet_spans(
        samples: Any, max_samples: int, search_samples: int, window_samples: int
    ) -> Any:
        file, kind = io.BytesIO(), "PCM_16" if samples.dtype.kind == "i" else "FLOAT"
        soundfile.write(file, samples, _RATE, kind, format="WAV")
        with patch.multiple(
            resolve(_CHUNKING),
            SPLIT_SEARCH_WINDOW_S=search_samples / _RATE,
            MIN_ENERGY_WINDOW_SIZE=window_samples,
        ):
            chunks, seconds = split(file.getvalue(), max_samples / _RATE, _RATE)
        return [
            (begin := round(at * _RATE), begin + soundfile.info(io.BytesIO(chunk)).frames)
            for chunk, at in zip(chunks, seconds, strict=True)
        ]

    return quiet_spans
