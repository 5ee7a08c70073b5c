"""A report's folder, which may also hold files that are not the report's to replace.

A manifest lists what the last report wrote, with digests. Only a file that still matches it is
replaced or removed unasked.
"""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
from collections.abc import Collection, Mapping
from pathlib import Path

from portproof.reports import store
from portproof.reports.text import listed, one_line

MANIFEST = ".portproof-report.json"


class Occupied(Exception):
    """Writing the report would destroy a file."""


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _holds(path: Path, digest: object) -> bool:
    return path.is_file() and not path.is_symlink() and _digest(path.read_bytes()) == digest


def inside(folder: Path, name: str) -> Path | None:
    """The real path of `folder / name`, or None if that leads out of the folder."""
    with contextlib.suppress(OSError, ValueError):
        path = Path(os.path.realpath(folder / name))
        if Path(os.path.realpath(folder)) in path.parents:
            return path
    return None


def owned(folder: Path) -> dict[Path, str]:
    """The real paths and digests of the files that an earlier report left, and nobody changed."""
    try:
        listing = json.loads((folder / MANIFEST).read_bytes())
        paths = [
            (inside(folder, name), digest)
            for name, digests in listing.items()
            for digest in digests
        ]
        return {path: digest for path, digest in paths if path and _holds(path, digest)}
    except (OSError, ValueError, AttributeError, TypeError, RecursionError):
        return {}


def write(
    folder: Path, files: Mapping[str, bytes], inputs: Collection[Path], overwrite: bool
) -> None:
    """Replace the report in `folder`. Raises `Occupied`, before any write, or `OSError`."""
    if folder.exists() and not folder.is_dir():
        raise Occupied(one_line(f"{folder} is not a folder"))
    root = Path(os.path.realpath(folder))
    before, read = owned(folder), {Path(os.path.realpath(path)) for path in inputs}
    ours, taken = {}, []
    for name, data in files.items():
        path = root / name
        if path not in before and os.path.lexists(path):
            if _holds(path, _digest(data)):
                continue  # such as the run's own cases, which stay the run's
            if path in read:
                if store.dumps(store.read_either(path)).encode() == data:
                    continue  # the same run, as another release wrote it
                raise Occupied(one_line(f"{folder / name} is an input; choose another --out"))
            taken.append(str(folder / name))
        ours[name] = [_digest(data)]
    if taken and not overwrite:
        raise Occupied(
            one_line(f"{listed(taken, 3)} would be lost; choose another --out, or add --overwrite")
        )
    # Until all is written, a file may be the old one or the new, so the manifest allows both.
    either = {path.relative_to(root).as_posix(): [digest] for path, digest in before.items()}
    either |= {name: digests + either.get(name, []) for name, digests in ours.items()}
    store.write_text(folder / MANIFEST, json.dumps(either))
    for name in ours:
        store.write_bytes(folder / name, files[name])
    for path in before.keys() - {root / name for name in ours}:
        path.unlink()
        for parent in path.relative_to(root).parents[:-1]:
            with contextlib.suppress(OSError):
                (root / parent).rmdir()
    store.write_text(folder / MANIFEST, json.dumps(ours))
