"""What MODEL means: a `model_type`, a folder of config files, or a hub id."""

from __future__ import annotations

import difflib
import functools
import json
import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.huggingface import FILES, Model
from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text, read_toml
from portproof.conformance.models.publisher import Publisher

ALL = "all"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_LARGEST_FILE = 8_000_000
_TRUE = ("1", "ON", "YES", "TRUE")


@functools.cache
def published() -> dict[str, Any]:
    """The bundled settings of released checkpoints, by `model_type`."""
    return read_toml(Path(__file__).with_name("published.toml"))


def find(text: str, publisher: Publisher, remote_code: bool) -> tuple[Model, str]:
    """The model, and a name for it that holds in any folder."""
    path = Path(os.path.expanduser(text))
    if os.path.isfile(path / FILES[0]):
        return _in_folder(text, path, publisher, remote_code), os.path.abspath(path)
    if re.fullmatch(r"[\w-]+", text):
        known: list[str] = publisher.ask("known")
        kind = next((kind for kind in known if _loose(kind) == _loose(text)), None)
        if kind := text if text in known else kind:
            tables = published().get(kind, {})
            files = {name: tables[name[:-5]] for name in FILES if name[:-5] in tables}
            return Model(kind, kind, files), kind
        if not os.path.isdir(path):
            raise UsageError(f"--model {text} is not a folder, and {_not_a_type(text, known)}")
    if os.path.isdir(path):
        raise UsageError(f"--model {text}: the folder has no {FILES[0]}")
    if os.path.exists(path):
        raise UsageError(f"--model {text} is a file; name the folder that has {FILES[0]}")
    if not _HUB_ID.fullmatch(text):
        raise UsageError(f"--model {text!r} is not a folder, a model_type or a hub id")
    offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in _TRUE
    folder = publisher.ask("fetch", repository=text, remote_code=remote_code, offline=offline)
    return _in_folder(text, Path(folder), publisher, remote_code), text


def _in_folder(name: str, folder: Path, publisher: Publisher, remote_code: bool) -> Model:
    files = {file: _read(folder / file) for file in FILES if (folder / file).exists()}
    kind = files[FILES[0]].get("model_type")
    if not isinstance(kind, str):
        raise UsageError(f"--model {name}: its {FILES[0]} has no model_type")
    if len(files) == 1:
        raise UsageError(
            f"--model {name} has no {FILES[1]}, which holds the processor's settings; "
            f"to go by the family's own, say --model {kind}"
        )
    is_code = any("auto_map" in file for file in files.values())
    if not (is_code and remote_code) and kind not in (known := publisher.ask("known")):
        hint = "; its processor is remote code, which --trust-remote-code runs" * is_code
        raise UsageError(f"--model {name}: {_not_a_type(kind, () if is_code else known)}{hint}")
    return Model(name, kind, files, os.path.abspath(folder), remote_code)


def _read(path: Path) -> dict[str, Any]:
    try:
        contents = json.loads(read_text(path, _LARGEST_FILE))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(contents, dict):
        raise UsageError(f"{path} must hold an object, not a {type(contents).__name__}")
    return contents


def _loose(kind: str) -> str:
    return re.sub(r"[-_]", "", kind.lower())


def _not_a_type(kind: str, known: Sequence[str]) -> str:
    near = difflib.get_close_matches(kind.lower(), known, n=1)
    return f"transformers has no model_type {kind!r}" + (
        f"; did you mean {near[0]}?" if near else ""
    )
