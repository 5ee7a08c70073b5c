"""faster-whisper: its mel frames, and how it restores times after cutting out silences."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.backend import Backend, Function, Pins
from portproof.adapters.helpers.blanks import RATE, silence
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.huggingface.offline import stay_offline

_RESTORE = "faster_whisper.transcribe:restore_speech_timestamps"
_OBJECTS = copies("the adapter makes segments of the times")

BACKEND = Backend(
    summary="faster-whisper",
    package="faster-whisper",
    # Releases before 1.2.1 import requests, which their dependencies no longer bring.
    pins=lambda version: Pins([f"faster-whisper=={version or '1.2.1'}", "requests"]),
    records=("ctranslate2", "numpy"),
    start=lambda device, source: stay_offline(),
)


def _over_a_window(arguments: Mapping[str, Any]) -> str | None:
    if arguments["num_samples"] > 30 * RATE:
        return "it does not cut a clip at 30 s, but takes its frames one window at a time"
    return None


@BACKEND.entry(
    "whisper_frames",
    "default",
    "faster_whisper.feature_extractor:FeatureExtractor",
    unsupported=_over_a_window,
    limit=200,
)
def _whisper_frames(extractor: Any, device: str) -> Function:
    extract = extractor()
    return lambda num_samples: extract(silence(num_samples), padding=0).shape[-1]


def _restored(restore: Any, segments: Any, spans: Sequence[Sequence[int]], rate: int) -> Any:
    return list(restore(segments, [{"start": begin, "end": end} for begin, end in spans], rate))


@BACKEND.entry("clip_times", "segments", _RESTORE, supplies=_OBJECTS)
def _segments(restore: Any, device: str) -> Function:
    def clip_times(chunks: Sequence[Any], times: Sequence[Any], sample_rate: int) -> Any:
        found = []
        for spans, pairs in zip(chunks, times, strict=True):
            segments = [StandIn(start=start, end=end, words=None) for start, end in pairs]
            segments = _restored(restore, segments, spans, sample_rate)
            found.append([(segment.start, segment.end) for segment in segments])
        return found

    return clip_times


@BACKEND.entry("clip_times", "words", _RESTORE, supplies=_OBJECTS)
def _words(restore: Any, device: str) -> Function:
    def clip_times(chunks: Sequence[Any], times: Sequence[Any], sample_rate: int) -> Any:
        found = []
        for spans, pairs in zip(chunks, times, strict=True):
            words = [StandIn(start=start, end=end) for start, end in pairs]
            segments = _restored(restore, [StandIn(words=words)] * bool(words), spans, sample_rate)
            found.append([(word.start, word.end) for part in segments for word in part.words])
        return found

    return clip_times
