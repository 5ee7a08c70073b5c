"""The samples of a manifest's recordings."""

from __future__ import annotations

import os

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.bench.speech.whisper import SAMPLE_RATE
from portproof.conformance.errors import UsageError

MAX_HOURS = 4
#: Manifests round their durations, at worst to whole seconds.
_ROUNDING_SECONDS = 1.0


def extent(recording: Recording) -> tuple[int, int]:
    """The first frame of the recording in its file, and how many it has, from the header alone."""
    import soundfile

    try:
        info = soundfile.info(os.fsencode(recording.path))
    except soundfile.SoundFileError as error:
        raise _unreadable(recording, error) from error
    end = info.duration if recording.duration is None else recording.offset + recording.duration
    if max(end, recording.offset) > info.duration + _ROUNDING_SECONDS:
        raise UsageError(
            f"{recording.where}: offset and duration reach {max(end, recording.offset):g} s, "
            f"but {recording.path} lasts {info.duration:.2f} s"
        )
    start = round(recording.offset * info.samplerate)
    frames = min(round(end * info.samplerate), info.frames) - start
    if frames * SAMPLE_RATE < info.samplerate:
        raise UsageError(f"{recording.where}: there is no audio in that part of {recording.path}")
    if frames > MAX_HOURS * 3600 * info.samplerate:
        raise UsageError(f"{recording.where}: a recording may last {MAX_HOURS} hours at most")
    return start, frames


def samples(recording: Recording) -> NDArray[np.float32]:
    """The recording in mono, at Whisper's rate."""
    import soundfile
    import soxr

    start, frames = extent(recording)
    try:
        channels, rate = soundfile.read(
            os.fsencode(recording.path), frames, start, dtype="float32", always_2d=True
        )
    except soundfile.SoundFileError as error:
        raise _unreadable(recording, error) from error
    mono: NDArray[np.float32] = channels.mean(axis=1)
    if not np.isfinite(mono).all():
        raise UsageError(f"{recording.where}: {recording.path} holds NaN or infinite samples")
    return mono if rate == SAMPLE_RATE else np.asarray(soxr.resample(mono, rate, SAMPLE_RATE))


def _unreadable(recording: Recording, error: Exception) -> UsageError:
    return UsageError(f"{recording.where}: cannot read {recording.path} as audio: {error}")
