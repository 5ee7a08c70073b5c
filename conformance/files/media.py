"""The sizes of the images, clips and videos in a folder. A file's content says what it is."""

from __future__ import annotations

import contextlib
import functools
import mimetypes
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from portproof.conformance.errors import UsageError
from portproof.conformance.files.tables import MOST_ROWS, Record
from portproof.reports.text import one_line

#: `video_tokens` takes frames that are sampled already, so many to the second.
FRAMES_A_SECOND = 2
#: Suffixes of media that Python's own table lacks in some of its versions.
_SUFFIXES = (
    *(".avif", ".heic", ".heif", ".jfif", ".jp2", ".jxl", ".webp"),
    *(".flac", ".m4a", ".oga", ".ogg", ".opus", ".sph", ".wma", ".m4v", ".mkv"),
)
#: What Pillow recognises, but is no picture or needs another program to draw.
_NOT_PICTURES = ("BUFR", "EPS", "GRIB", "HDF5", "MPEG", "WMF")
#: FFmpeg also reads playlists and scripts, which would have it open other files and addresses.
_CONTAINERS = (
    "mov,matroska,avi,flv,asf,mpeg,mpegts,mpegvideo,mxf,ivf,yuv4mpegpipe,h264,hevc,"
    "ogg,flac,aac,mp3,ac3,eac3,amr,wav,w64,aiff,caf,au,wv,ape,nistsphere"
)
#: The EXIF tag that says how a photo is to be turned, and its values for a quarter turn.
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)
#: libsndfile gives a length beyond this for a stream whose header has none.
_NO_LENGTH = 2**62

Values = dict[str, Any]


def read_folder(folder: Path) -> tuple[list[Record], list[str]]:
    """A record for each file of media at any depth, and the names of the other files.

    A clip has its `num_samples` at its own `sample_rate`. Media that cannot be read gets a record
    that says why, since an input that is passed over would count as not affected.
    """
    records, others = [], []
    for path in _files(folder):
        name = str(path.relative_to(folder))
        try:
            if found := _read(path):
                records.append(Record(name, found[1], found[0]))
            else:
                others.append(name)
        except Exception as error:  # Decoders raise all sorts on a damaged file.
            cause = getattr(error, "strerror", None) or str(error) or type(error).__name__
            records.append(Record(name, {}, unreadable=one_line(cause, 200)))
    return records, others


def _files(folder: Path) -> list[Path]:
    """A folder that cannot be listed is among them, and so is reported as a file would be."""

    def walk() -> Iterator[Path]:
        visited, closed = set(), list[OSError]()
        for parent, folders, names in os.walk(folder, onerror=closed.append, followlinks=True):
            if (real := os.path.realpath(parent)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (Path(error.filename) for error in closed)

    found = [path for _, path in zip(range(MOST_ROWS + 1), walk(), strict=False)]
    if len(found) > MOST_ROWS:
        raise UsageError(f"{folder} has more than the limit of {MOST_ROWS:,} files")
    return found


def _read(path: Path) -> tuple[str, Values] | None:
    """Its kind and sizes, or None if it is not media."""
    if path.exists() and not path.is_file():
        raise OSError("it is neither a plain file nor a folder that can be listed")
    with path.open("rb") as file:
        if not (head := file.read(4096)):
            cause = "it is empty"
        elif head.startswith(b"version https://git-lfs"):
            cause = "it is a Git LFS pointer; run `git lfs pull`"
        else:
            cause = "it is damaged, or in a format that neither Pillow nor FFmpeg reads"
            for reader in (_image, _sound, _streams):
                file.seek(0)
                if found := reader(file):
                    return found
    if _is_meant_as_media(path, head):
        raise OSError(cause)
    return None


def _is_meant_as_media(path: Path, head: bytes) -> bool:
    import puremagic

    kinds = [_types().guess_type(f"a{path.suffix}")[0] or ""]
    if b"\0" in head:  # Text begins like some format or other by chance.
        with contextlib.suppress(puremagic.PureError):
            kinds += [m.mime_type for m in puremagic.magic_string(head) if len(m.byte_match) > 2][
                :1
            ]
    is_media = (k.startswith(("image/", "audio/", "video/")) and "url" not in k for k in kinds)
    return path.suffix.lower() in _SUFFIXES or any(is_media)


@functools.cache
def _types() -> mimetypes.MimeTypes:
    """Python's own table, and not this machine's."""
    return mimetypes.MimeTypes()


@functools.cache
def _picture_formats() -> list[str]:
    import pillow_heif
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # The pixels are never decoded.
    Image.preinit()  # The common formats are tried first.
    Image.init()
    pillow_heif.register_heif_opener()
    return [name for name in Image.ID if name not in _NOT_PICTURES]


def _image(file: BinaryIO) -> tuple[str, Values] | None:
    """Upright, as servers turn a photo before they process it."""
    from PIL import Image

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            image = Image.open(file, formats=_picture_formats())
        except (OSError, ValueError):  # Also for text that only begins as a picture does.
            return None
        width, height = image.size
        # The base class reads only the header; a PNG's own method would decode the pixels.
        exif = image.getexif() if image.format == "AVIF" else Image.Image.getexif(image)
        if exif.get(_ORIENTATION) in _SIDEWAYS and image.format != "TIFF":  # That comes turned.
            width, height = height, width
    return "image", {"height": height, "width": width}


def _sound(file: BinaryIO) -> tuple[str, Values] | None:
    """libsndfile, with which most stacks load audio, has the exact length of what it knows."""
    import soundfile

    try:
        with soundfile.SoundFile(file) as sound:
            # It only estimates an MP3's length, and reads one stream of an Ogg video.
            if 0 < sound.frames < _NO_LENGTH and sound.format != "MP3":
                return "audio", {"num_samples": sound.frames, "sample_rate": sound.samplerate}
    except soundfile.LibsndfileError:
        pass
    return None


def _streams(file: BinaryIO) -> tuple[str, Values] | None:
    import av

    try:
        # By its descriptor, the file has no suffix for FFmpeg to go by.
        nameless = open(file.fileno(), "rb", buffering=0, closefd=False)  # noqa: SIM115
        nameless.seek(0)
        options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none"}
        container = av.open(nameless, "r", options=options, metadata_errors="ignore")
    except (av.FFmpegError, OSError):
        return None
    with container:
        cover = av.stream.Disposition.attached_pic
        if videos := [one for one in container.streams.video if not one.disposition & cover]:
            return "video", _video(container, videos[0])
        if not container.streams.audio:
            raise OSError("it has neither video nor audio")
        return "audio", _clip(container, container.streams.audio[0])


def _clip(container: Any, stream: Any) -> Values:
    """Of these containers only MP4 states its length, to a millisecond. The others are decoded."""
    if "mp4" in container.format.name and stream.duration:
        samples = round(stream.duration * stream.time_base * stream.rate)
    else:
        samples = sum(frame.samples for frame in container.decode(stream))
    if not samples:
        raise OSError("it has no samples")
    return {"num_samples": samples, "sample_rate": stream.rate}


def _video(container: Any, stream: Any) -> Values:
    """Upright, as its first frame says. Frames that the header does not count are counted."""
    first, packets = None, 0
    for packet in container.demux(stream):
        packets += packet.size > 0
        first = first or next(iter(packet.decode()), None)
        if first and stream.frames:
            break
    if first is None or not (rate := stream.average_rate or stream.guessed_rate):
        raise OSError("it has no frames" if first is None else "it has no frame rate")
    total = stream.frames or packets
    sides = (first.height, first.width)
    height, width = sides[::-1] if first.rotation % 180 else sides
    sampled = min(total, max(1, round(total / rate * FRAMES_A_SECOND)))
    sizes = {"num_frames": sampled, "height": height, "width": width}
    return {**sizes, "total_frames": total, "video_fps": float(rate)}
