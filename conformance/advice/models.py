"""From what `--model` was given to `model_type` names, with no network and no worker."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from portproof.conformance.errors import UsageError
from portproof.conformance.known.catalogue import bundled
from portproof.conformance.models import naming


def model_types(models: Sequence[str]) -> list[str]:
    """Empty for every model."""
    if any(model.strip().lower() == naming.ALL for model in models):
        return []
    named = (naming.resolve(model, _known, _cached) for model in models)
    return list(dict.fromkeys(one.model_type for one in named))


def _known() -> list[str]:
    """A finding may be about a family that transformers lacks."""
    on_file = (kind for finding in bundled()[0] for kind in finding.model_types)
    return [*naming.pinned_types(), *on_file]


def _cached(repository: str) -> Path:
    """Looks where huggingface_hub, which the host need not have, keeps what it has fetched."""
    caches = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    home = os.environ.get("HF_HOME") or f"{caches}/huggingface"
    hub = Path(os.environ.get("HF_HUB_CACHE") or f"{home}/hub").expanduser()
    for config in hub.glob(f"models--{repository.replace('/', '--')}/snapshots/*/config.json"):
        return config.parent
    raise UsageError(
        f"{repository!r} is neither a folder nor a model in Hugging Face's cache, and advise "
        "fetches nothing: give the model_type from its config.json, such as llava_next"
    )
