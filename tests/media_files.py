"""Writes small files in the formats that people's folders hold."""

import io

import av
import numpy as np
import pillow_heif
from PIL import Image

pillow_heif.register_heif_opener()


class _Pipe(io.BytesIO):
    """A muxer cannot go back in it to write a length."""

    def seekable(self):
        return False


def picture(kind, height=48, width=64, orientation=None):
    exif, data = Image.Exif(), io.BytesIO()
    if orientation:
        exif[0x0112] = orientation
    Image.new("RGB", (width, height), "teal").save(data, kind, exif=exif.tobytes())
    return data.getvalue()


def clip(container, codec, samples=48_000, rate=48_000, streamed=False):
    data = _Pipe() if streamed else io.BytesIO()
    with av.open(data, "w", container) as file:
        stream = file.add_stream(codec, rate, layout="mono")
        tone = (8000 * np.sin(np.arange(samples) / 9)).astype(np.int16)
        frame = av.AudioFrame.from_ndarray(tone[None], "s16", "mono")
        frame.rate, frame.pts = rate, 0
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return data.getvalue()


def video(container, codec, frames=30, fps=10, height=48, width=64, rotation=0):
    data = io.BytesIO()
    with av.open(data, "w", container) as file:
        stream = file.add_stream(codec, fps, width=width, height=height, pix_fmt="yuv420p")
        if rotation:
            stream.set_display_rotation(rotation)
        for number in range(frames):
            pixels = np.full((height, width, 3), number * 5 % 256, np.uint8)
            pixels[: height // 3] = 200
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode(None))
    return data.getvalue()
