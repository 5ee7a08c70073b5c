"""A NeMo-style manifest: one JSON object a line, naming a recording and what is said in it."""

from __future__ import annotations

import difflib
import json
import os
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text

MAX_BYTES = 64_000_000
_KEYS = ("audio_filepath", "text", "offset", "duration")


@dataclass(frozen=True)
class Recording:
    #: The manifest and its line, for messages.
    where: str
    path: Path
    text: str
    #: The part of the file to use, in seconds. None reaches to the end.
    offset: float = 0.0
    duration: float | None = None


def read_manifest(manifest: Path) -> list[Recording]:
    """Raises `UsageError`, naming the line and the cause."""
    recordings = []
    for number, line in enumerate(read_text(manifest, MAX_BYTES).split("\n"), 1):
        if line := line.lstrip("\ufeff").strip():  # Manifests are often joined with cat.
            where = f"{manifest}, line {number}"
            try:
                recordings.append(_recording(where, manifest.parent, _object(line)))
            except UsageError as error:
                raise UsageError(f"{where}: {error}") from None
    if not recordings:
        raise UsageError(f"{manifest}: the manifest is empty")
    return recordings


def _object(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        is_syntax = isinstance(error, json.JSONDecodeError)
        cause = str(error).replace("line 1 ", "") if is_syntax else "a value is too large"
        raise UsageError(f"not one JSON object on one line ({cause}): {line[:40]!r}") from None
    if not isinstance(row, dict):
        raise UsageError("not a JSON object; a manifest has one on each line, and no list")
    # Manifests carry keys for other tools, so only a near miss of an absent key is an error.
    absent = [key for key in _KEYS if key not in row]
    for key in row:
        if near := difflib.get_close_matches(key.strip().lower(), absent, n=1, cutoff=0.8):
            raise UsageError(f"unknown key {key!r}; did you mean {near[0]!r}?")
    return row


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    for key in _KEYS:
        if sum(name == key for name, _ in pairs) > 1:
            raise UsageError(f"{key} is given twice")
    return dict(pairs)


def _recording(where: str, folder: Path, row: dict[str, Any]) -> Recording:
    for key in ("audio_filepath", "text"):
        if not isinstance(row.get(key), str):
            raise UsageError(f"{key} must be text" if key in row else f"it has no {key!r}")
    path = _audio_file(folder, row["audio_filepath"])
    offset, duration = (_seconds(row, key) for key in ("offset", "duration"))
    return Recording(where, path, row["text"], offset or 0.0, duration)


def _audio_file(folder: Path, written: str) -> Path:
    """As in NeMo, a relative path starts at the manifest, or failing that at the working folder."""
    for form in (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))):
        # macOS spells accents its own way, and a file's name is UTF-8 whatever the locale.
        name = os.fsdecode(form.replace("\0", "\\0").encode("utf-8", "backslashreplace"))
        for path in (folder / os.path.expanduser(name), Path(name)):
            if os.path.isfile(path):
                return path
    raise UsageError(f"there is no audio file {str(folder / written)!r}")


def _seconds(row: dict[str, Any], key: str) -> float | None:
    if (value := row.get(key)) is None:
        return None
    if type(value) not in (int, float) or not 0 <= value < 1e9:
        raise UsageError(f"{key} must be a number of seconds, not {json.dumps(value)[:40]}")
    return float(value)
