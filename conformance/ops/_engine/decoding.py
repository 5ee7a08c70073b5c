"""How the reference reads a file, and the other ways in which a right stack may."""

from __future__ import annotations

import functools
import hashlib
import math
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface.chats import Part
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.conformance.errors import UsageError
from portproof.fixtures import media
from portproof.reference.qwen_video_frames import qwen_video_frames
from portproof.reports.store import write_bytes

#: A reading is one way to read a file, named by the words that a row notes it with.
DROPPED, ON_WHITE = "drops a picture's transparency", "puts a transparent picture on white"
AVERAGED, SUMMED = "averages a clip's channels", "adds a clip's channels at −3 dB, as FFmpeg does"
PADDED = "pads a clip to a whole hop"
SAMPLED = "samples a video's frames as the processor's settings say"
EVERY_FRAME, TWO_A_SECOND = "keeps every frame of a short video", "samples video at 2 fps"
NEAREST = "samples video at 2 fps from its first frame to its last, as qwen-vl-utils does"
ROUNDED_DOWN = "samples video at 2 fps from its first frame to its last, as SGLang does"
#: FFmpeg's usual conversion comes out a grey level darker. A part that has this key is read so.
EXACT = "converts a video's colours from YUV exactly"
#: BT.601, from limited range.
_FROM_YUV = np.array([[1.164, 0, 1.596], [1.164, -0.392, -0.813], [1.164, 2.017, 0]])
#: What a reading asks of the processor.
OPTIONS = {
    **{reading: {"do_sample_frames": False} for reading in (EVERY_FRAME, NEAREST, ROUNDED_DOWN)},
    TWO_A_SECOND: {"do_sample_frames": True, "fps": 2, "num_frames": None},
}
#: Right resamplers: the zero crossings on a side, the share of the band that is kept, and what is
#: taken to lie beyond the clip's ends. They are like torchaudio's, FFmpeg's and one by an FFT.
RESAMPLERS = {
    "short": (6, 0.99, "constant"),
    "narrow": (64, 0.91, "reflect"),
    "wide": (64, 1.0, "wrap"),
}
#: That of the families whose clips may be `PADDED`.
_HOP = 160
_USUAL = (32, 0.96, "constant")


def located(path: str) -> str:
    """The absolute path of a case's file. One of Portproof's own is made if it is not cached."""
    if not media.is_name(path):
        if not Path(path).is_file():
            raise UsageError(f"{path} is neither a file nor the name of one that Portproof makes")
        return str(Path(path).absolute())
    file = cache_dir() / media.FOLDER / _version() / Path(path).name
    if not file.is_file():
        file.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(file, media.encoded(path))
    return str(file)


def readings(part: Part) -> list[str]:
    """The conventions for this file, transformers' first. There are none if stacks agree on it."""
    import soundfile
    from PIL import Image

    if part["type"] == "video":
        file, distinct = located(part["path"]), dict[str, str]()
        for reading in (EVERY_FRAME, NEAREST, ROUNDED_DOWN):
            distinct.setdefault(str(_sampled(file, reading)["indices"]), reading)
        return [SAMPLED, TWO_A_SECOND, *distinct.values()]
    if part["type"] == "audio":
        return [AVERAGED, SUMMED] if soundfile.info(located(part["path"])).channels > 1 else []
    with Image.open(located(part["path"])) as image:
        return [DROPPED, ON_WHITE] if image.has_transparency_data else []


def is_resampled(part: Part, rate: int) -> bool:
    import soundfile

    return bool(soundfile.info(located(part["path"])).samplerate != rate)


def decoded(part: Part, reading: str, rate: int, resampler: str | None = None) -> Part:
    """The part with its pixels or samples in place of its path."""
    kind, file = part["type"], located(part["path"])
    if kind == "video":
        return {"type": kind, **_sampled(file, reading, EXACT in part)}
    data = _pixels(file, reading) if kind == "image" else _samples(file, reading, rate, resampler)
    return {"type": kind, "data": data}


@functools.cache
def _version() -> str:
    return hashlib.sha256(Path(media.__file__).read_bytes()).hexdigest()[:12]


def _pixels(file: str, reading: str) -> NDArray[np.uint8]:
    from PIL import Image, ImageOps

    with Image.open(file) as stored:
        image = ImageOps.exif_transpose(stored)
    if reading == ON_WHITE:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    return np.asarray(image.convert("RGB"))


@functools.lru_cache(maxsize=8)
def _frames(file: str, exact: bool) -> dict[str, Any]:
    import av

    with av.open(file) as container:
        fps = float(container.streams.video[0].average_rate or 0)
        layout = "yuv444p" if exact else "rgb24"
        frames = np.stack([frame.to_ndarray(format=layout) for frame in container.decode(video=0)])
    if exact:
        colours = (np.moveaxis(frames, 1, -1) - np.array([16, 128, 128])) @ _FROM_YUV.T
        frames = colours.round().clip(0, 255).astype(np.uint8)
    return {"data": frames, "fps": fps}


def _sampled(file: str, reading: str, exact: bool = False) -> dict[str, Any]:
    """The frames that the processor is given, and which they are of how many."""
    video = _frames(file, exact)
    total = len(video["data"])
    indices = list(range(total))
    if reading in (NEAREST, ROUNDED_DOWN) and total > 1:
        indices = qwen_video_frames(total, video["fps"], 2, 4, 768, 2)
        if reading == ROUNDED_DOWN:
            indices = [k * (total - 1) // (len(indices) - 1) for k in range(len(indices))]
    return {**video, "data": video["data"][indices], "indices": indices, "total": total}


def _samples(file: str, reading: str, rate: int, resampler: str | None) -> NDArray[np.float32]:
    import soundfile

    channels, own_rate = soundfile.read(file, dtype="float64", always_2d=True)
    samples = channels.mean(1) * (math.sqrt(channels.shape[1]) if reading == SUMMED else 1)
    if own_rate != rate:
        samples = _resampled(samples, own_rate / rate, *RESAMPLERS.get(resampler or "", _USUAL))
    padding = -len(samples) % _HOP if reading == PADDED else 0
    return np.pad(samples, (0, padding)).astype(np.float32)


def _resampled(
    samples: NDArray[Any], step: float, crossings: int, band: float, ends: Any
) -> NDArray[Any]:
    """By a windowed sinc. No library's resampler spans the lengths and bands of all the others."""
    cutoff = band / max(step, 1)
    reach = math.ceil(crossings / cutoff)
    times = np.arange(round(len(samples) / step)) * step
    phases, which = np.unique(np.round(times % 1, 9), return_inverse=True)
    distance = np.clip(
        (np.arange(-reach, reach + 1) - phases[:, None]) * cutoff, -crossings, crossings
    )
    taps = cutoff * np.sinc(distance) * np.cos(np.pi * distance / (2 * crossings)) ** 2
    padded, found = np.pad(samples, reach + 1, ends), np.zeros(len(times))
    whole = times.astype(int) + 1
    for offset, weights in enumerate(taps.T):
        found += padded[whole + offset] * weights[which]
    return found
