"""What MODEL means: a `model_type`, a folder of config files, or a hub id."""

from __future__ import annotations

import difflib
import functools
import json
import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from portproof.adapters.huggingface import FILES, Model
from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text, read_toml

ALL = "all"
_HUB_ID = re.compile(r"\w[\w.-]*/\w[\w.-]*", re.ASCII)
_LARGEST_FILE = 8_000_000
_ADAPTER = "adapter_config.json"
Known = Callable[[], Sequence[str]]


@functools.cache
def published() -> dict[str, Any]:
    """The bundled settings of released checkpoints, by `model_type`."""
    return read_toml(Path(__file__).with_name("published.toml"))


def pinned_types() -> list[str]:
    """Every `model_type` of the pinned transformers, for a command that starts no worker."""
    return Path(__file__).with_name("model_types.txt").read_text(encoding="utf-8").split()


class Named(NamedTuple):
    """What one MODEL names."""

    #: As rows have it, and as it can be typed from any folder of this machine.
    name: str
    target: str
    model_type: str
    #: Where its config files are. None for a `model_type`.
    folder: Path | None = None


def resolve(text: str, known: Known, fetch: Callable[[str], Path]) -> Named:
    """`known` lists the `model_type`s, and `fetch` gives the folder of a hub id's config files."""
    path = Path(os.path.expanduser(text))
    if path.name == FILES[0] and os.path.isfile(path):
        path = path.parent
    if text and os.path.isfile(path / FILES[0]):
        return _in_folder(text, os.path.abspath(path), path)
    if text and os.path.isfile(path / _ADAPTER):
        return _base_of(text, path, known, fetch)
    if re.fullmatch(r"[\w-]+", text):
        kinds = known()
        alike = (kind for kind in kinds if _loose(kind) == _loose(text))
        if kind := text if text in kinds else next(alike, None):
            return Named(kind, kind, kind)
        if not os.path.isdir(path):
            raise UsageError(f"--model {text} is not a folder, and {_not_a_type(text, kinds)}")
    if text and os.path.isdir(path):
        raise UsageError(f"--model {text}: the folder has no {FILES[0]}")
    if text and os.path.exists(path):
        raise UsageError(f"--model {text} is a file; name the folder that has {FILES[0]}")
    if not _HUB_ID.fullmatch(text):
        raise UsageError(f"--model {text!r} is not a folder, a model_type or a hub id")
    if not ((folder := fetch(text)) / FILES[0]).exists():
        raise UsageError(f"--model {text} has no {FILES[0]}")
    return _in_folder(text, text, folder)


def load(named: Named, known: Known, remote_code: bool) -> Model:
    """The model with its settings. Raises `UsageError` if no processor can be built from them."""
    name, _, kind, folder = named
    if folder is None:
        tables = published().get(kind, {})
        return Model(kind, kind, {file: tables[file[:-5]] for file in FILES if file[:-5] in tables})
    files = {file: _read(folder / file) for file in FILES if (folder / file).exists()}
    if len(files) == 1:
        raise UsageError(
            f"--model {name} has no {FILES[1]}, which holds the processor's settings; "
            f"to go by the family's own, say --model {kind}"
        )
    is_code = any("auto_map" in file for file in files.values())
    if not (is_code and remote_code) and kind not in (kinds := known()):
        hint = "; its processor is remote code, which --trust-remote-code runs" * is_code
        raise UsageError(f"--model {name}: {_not_a_type(kind, () if is_code else kinds)}{hint}")
    return Model(name, kind, files, os.path.abspath(folder), remote_code)


def _base_of(text: str, adapter: Path, known: Known, fetch: Callable[[str], Path]) -> Named:
    """An adapter, such as a LoRA, changes only weights, so it stands for the model it adapts."""
    base = _read(adapter / _ADAPTER).get("base_model_name_or_path")
    advice = f"--model {text} is an adapter, such as a LoRA; name the model that it adapts"
    if not (isinstance(base, str) and base):
        raise UsageError(f"{advice}, since its {_ADAPTER} does not")
    if not os.path.isfile(Path(base, FILES[0])) and (
        os.path.exists(base) or not _HUB_ID.fullmatch(base)
    ):
        raise UsageError(f"{advice}, since {base} is neither a model's folder nor a hub id")
    try:
        return resolve(base, known, fetch)
    except UsageError as error:
        raise UsageError(f"--model {text} is an adapter of {base}: {error}") from None


def _in_folder(name: str, target: str, folder: Path) -> Named:
    kind = _read(folder / FILES[0]).get("model_type")
    if not isinstance(kind, str):
        raise UsageError(f"--model {name}: its {FILES[0]} has no model_type")
    return Named(name, target, kind, folder)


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
