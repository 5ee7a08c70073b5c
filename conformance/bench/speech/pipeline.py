"""Transcribing recordings by one strategy."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring.compare import Violation
from portproof.conformance.bench.speech import audio
from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.bench.speech.scores import Transcript
from portproof.conformance.bench.speech.steps import Step, require_heard, require_inside
from portproof.conformance.bench.speech.strategies import Strategy
from portproof.conformance.bench.speech.whisper import SAMPLE_RATE, Whisper
from portproof.fixtures.case import Case
from portproof.reference.clip_times import clip_times


@dataclass(frozen=True)
class Pipeline:
    strategy: Strategy
    spans: Step
    #: None when the chunks do not overlap.
    merge: Step | None

    def transcribe(
        self, whisper: Whisper, recordings: Sequence[Recording], progress: Callable[[str], None]
    ) -> list[Transcript]:
        transcripts = []
        for number, recording in enumerate(recordings, 1):
            progress(f"{self.strategy.name}: recording {number} of {len(recordings)}")
            samples = audio.samples(recording)
            try:
                if number == 1:  # Warm up.
                    self._text(whisper, samples[: 2 * SAMPLE_RATE])
                start = time.perf_counter()
                text, chunks = self._text(whisper, samples)
                seconds = time.perf_counter() - start
            except Violation as violation:
                raise violation.when(f"on {recording.where}") from None
            emulated = self.spans.emulated or (self.merge is not None and self.merge.emulated)
            duration, timed = len(samples) / SAMPLE_RATE, None if emulated else seconds
            transcripts.append(
                Transcript(str(recording.path), duration, timed, recording.text, text, chunks)
            )
        return transcripts

    def _text(self, whisper: Whisper, samples: NDArray[np.float32]) -> tuple[str, int]:
        spans = self.spans(self.strategy.case(samples))
        require_inside(spans, len(samples))
        spans = [(begin, end) for begin, end in spans if begin < end]
        chunks = [samples[begin:end] for begin, end in spans]
        if self.strategy.merge_op == "merge_by_time":
            pieces, times = whisper.transcribe_with_times(chunks)
            heard = Case(pieces=pieces, times=_as_samples(spans, times))
        else:
            heard = Case(pieces=(pieces := whisper.transcribe(chunks)))
        if self.merge and pieces:
            merged = self.merge(heard)
            tokens = merged.ids if "times" in heard else merged
            require_heard(tokens, pieces)
        else:
            tokens = list(itertools.chain.from_iterable(pieces))
        return whisper.decode(tokens), len(pieces)


def _as_samples(
    spans: Sequence[tuple[int, int]], times: Sequence[Sequence[tuple[float, float]]]
) -> list[list[list[int]]]:
    """Seconds within each chunk, as samples of the recording."""
    in_clip = clip_times([[span] for span in spans], times, SAMPLE_RATE)
    return [[[round(t * SAMPLE_RATE) for t in token] for token in piece] for piece in in_clip]
