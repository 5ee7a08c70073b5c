"""The sizes of the images and audio in a folder. Only each file's header is read."""

from __future__ import annotations

import mimetypes
import os
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from portproof.conformance.errors import UsageError
from portproof.conformance.files.tables import MOST_ROWS, Record

#: Formats that Python's own table lacks in some of its versions.
_KINDS = {
    **dict.fromkeys((".avif", ".heic", ".heif", ".jp2", ".jxl", ".webp"), "image"),
    **dict.fromkeys((".flac", ".m4a", ".oga", ".ogg", ".opus", ".sph", ".wma"), "audio"),
    **dict.fromkeys((".m4v", ".mkv"), "video"),
}
#: The EXIF tag that says how a photo is to be turned, and its values for a quarter turn.
_ORIENTATION, _SIDEWAYS = 0x0112, (5, 6, 7, 8)


def read_folder(folder: Path) -> tuple[list[Record], list[str]]:
    """A record for each image and clip at any depth, and the names of the other files.

    A clip's record has its `num_samples` at its own `sample_rate`. Media that cannot be read is
    refused, since an input that is passed over would count as not affected.
    """
    records, others = [], []
    types = mimetypes.MimeTypes()  # Python's own table, and not this machine's.
    for path in _files(folder):
        name = str(path.relative_to(folder))
        guessed = (types.guess_type(f"a{path.suffix}")[0] or "").partition("/")[0]
        kind = _KINDS.get(path.suffix.lower(), guessed)
        if kind not in ("image", "audio", "video"):
            others.append(name)
            continue
        try:
            if kind == "video" or not path.is_file():
                raise OSError("it is a video" if kind == "video" else "it is not a plain file")
            records.append(Record(name, _image(path) if kind == "image" else _clip(path)))
        except (OSError, RuntimeError, ValueError) as error:
            how = "move it out of the folder, or give the sizes as a table"
            raise UsageError(f"the size of {path} cannot be read ({error}); {how}") from None
    return records, others


def _files(folder: Path) -> list[Path]:
    def refuse(error: OSError) -> None:
        raise UsageError(f"{error.filename} cannot be read: {error.strerror}")

    def walk() -> Iterator[Path]:
        visited = set()
        for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
            if (real := os.path.realpath(parent)) in visited:
                folders.clear()
                continue
            visited.add(real)
            folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
            yield from (Path(parent, name) for name in sorted(names) if not name.startswith("."))

    found = [path for _, path in zip(range(MOST_ROWS + 1), walk(), strict=False)]
    if len(found) > MOST_ROWS:
        raise UsageError(f"{folder} has more than the limit of {MOST_ROWS:,} files")
    return found


def _image(path: Path) -> dict[str, Any]:
    """Upright, as servers turn a photo before they process it."""
    from PIL import Image

    Image.MAX_IMAGE_PIXELS = None  # The pixels are never decoded.
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        with Image.open(path) as image:
            width, height = image.size
            # The base class reads only the header; a PNG's own method would decode the pixels.
            turned = Image.Image.getexif(image).get(_ORIENTATION) in _SIDEWAYS
            if turned and image.format != "TIFF":  # A TIFF's size comes turned already.
                width, height = height, width
    return {"height": height, "width": width}


def _clip(path: Path) -> dict[str, Any]:
    import soundfile

    info = soundfile.info(path)
    return {"num_samples": info.frames, "sample_rate": info.samplerate}
