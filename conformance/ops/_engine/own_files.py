"""A user's own pictures, videos and clips, which come in any format, length and orientation."""

from __future__ import annotations

import contextlib
import itertools
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.huggingface.chats import Part
from portproof.adapters.process.protocol.messages import Capped
from portproof.conformance.ops._engine import decoding
from portproof.conformance.ops._engine.checkpoint import Checkpoint, Unanswered, Values

#: Stacks sample a long video's frames each in its own way, so only so many are compared.
FRAMES = 8
LONGEST_CLIP_SECONDS = 120
#: The share of the values that may lie beyond the bound. Right decoders and resizes differ by more
#: at sharp, saturated edges and in near silence, which Portproof's own files avoid.
OUTLIERS = 0.01


@dataclass(frozen=True)
class Prepared:
    #: The file that the backend is given.
    sent: str
    #: The same, in a format that the reference reads.
    part: Part
    #: How many quarter turns set a video upright.
    turns: int = 0

    def values(self, checkpoint: Checkpoint, reading: str = "") -> Values:
        with _decoding():
            found = decoding.decoded(self.part, reading, checkpoint.rate)
        if self.turns:
            found = {**found, "data": np.rot90(found["data"], self.turns, (1, 2)).copy()}
        return checkpoint.processed(found, reading)


@contextlib.contextmanager
def prepared(part: Part) -> Iterator[Prepared]:
    """Raises `Unanswered` for a file that cannot be decoded, and `Capped` for too long a clip."""
    import pillow_heif

    pillow_heif.register_heif_opener()
    path = decoding.located(part["path"])
    with tempfile.TemporaryDirectory() as folder:
        with _decoding():
            if part["type"] == "video":
                start, turns = _start_of(path, Path(folder))
                found = Prepared(start, {**part, "path": start}, turns)
            elif part["type"] == "audio":
                found = Prepared(path, {**part, "path": _as_wav(path, Path(folder))})
            else:
                found = Prepared(path, {**part, "path": path})
        yield found


@contextlib.contextmanager
def _decoding() -> Iterator[None]:
    try:
        yield
    except Capped:
        raise
    except (
        Exception
    ) as error:  # Decoders raise all sorts on a file that is damaged past its header.
        cause = getattr(error, "strerror", None) or error
        raise Unanswered(f"it cannot be decoded: {cause}") from None


def _start_of(path: str, folder: Path) -> tuple[str, int]:
    """The first frames, copied into a file of the same kind without being encoded again."""
    import av

    with av.open(path) as source:
        rotation = next(source.decode(video=0)).rotation
    with av.open(path) as source:
        stream = source.streams.video[0]
        start = folder / ("start.mp4" if "mp4" in source.format.name else "start.mkv")
        with av.open(str(start), "w") as copy:
            copied = copy.add_stream_from_template(stream, opaque=True)
            for packet in itertools.islice((p for p in source.demux(stream) if p.size), FRAMES):
                packet.stream = copied
                copy.mux(packet)
    return str(start), round(rotation / 90) % 4


def _as_wav(path: str, folder: Path) -> str:
    """Decoded by libsndfile, as most stacks do, or else by FFmpeg."""
    import av
    import soundfile

    try:
        with soundfile.SoundFile(path) as sound:
            rate = sound.samplerate
            samples = sound.read(LONGEST_CLIP_SECONDS * rate + 1, "float32")
    except soundfile.LibsndfileError:
        with av.open(path) as source:
            rate, planar = source.streams.audio[0].rate, av.AudioResampler("fltp")
            pieces: list[Any] = []
            count = 0
            for frame in source.decode(audio=0):
                pieces += (each.to_ndarray().T for each in planar.resample(frame))
                if (count := count + frame.samples) > LONGEST_CLIP_SECONDS * rate:
                    break
        samples = np.concatenate(pieces)
    if len(samples) > LONGEST_CLIP_SECONDS * rate:
        raise Capped(f"the values of a clip are compared up to {LONGEST_CLIP_SECONDS} s")
    soundfile.write(file := folder / "clip.wav", samples, rate, "FLOAT")
    return str(file)
