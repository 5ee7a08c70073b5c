"""From what `--model` was given to `model_type` names, with no network."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text

_LARGEST = 16_000_000


def model_types(models: Sequence[str]) -> list[str]:
    """Empty for every model."""
    if any(model.strip().lower() == "all" for model in models):
        return []
    return list(dict.fromkeys(map(_model_type, models)))


def _model_type(model: str) -> str:
    path = Path(model).expanduser()
    if model and (path / "config.json").is_file():
        return _from_config(path / "config.json")
    if path.suffix == ".json" and path.is_file():
        return _from_config(path)
    if re.fullmatch(r"[\w-]+", model):
        return model
    if model and path.is_dir():
        raise UsageError(f"{model} has no config.json")
    if re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        cached = _hub_cache() / f"models--{model.replace('/', '--')}"
        if config := next(cached.glob("snapshots/*/config.json"), None):
            return _from_config(config)
    raise UsageError(
        f"{model!r} is neither a folder nor a model in Hugging Face's cache, and advise fetches "
        "nothing: give the model_type from its config.json, such as llava_next"
    )


def _from_config(path: Path) -> str:
    try:
        config = json.loads(read_text(path, _LARGEST))
    except (ValueError, RecursionError) as error:
        raise UsageError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(config, dict) or not isinstance(name := config.get("model_type"), str):
        raise UsageError(f"{path} has no model_type")
    return name


def _hub_cache() -> Path:
    """Where huggingface_hub, which the host need not have, keeps what it has fetched."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    return Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
