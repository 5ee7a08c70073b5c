"""The settings that no file gave, and on which a model's counts depend."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from portproof.adapters.huggingface import Modality
from portproof.adapters.huggingface.building import PREPROCESSOR, PROCESSOR
from portproof.adapters.huggingface.family import ORDINARY, PARTS, Family

#: An item that meets the limits which an ordinary one does not.
_LARGE = {"image": (1500, 2000), "video": (16, 720, 1280), "audio": (1_000_000,)}


def of(family: Family, modality: Modality) -> Iterator[str]:
    """Each in words, with the file that could give it."""
    model = family.model
    own_files = {PREPROCESSOR, f"{modality}_{PREPROCESSOR}"} & set(model.files)
    nested = set(PARTS[modality]) & set(model.files.get(PROCESSOR, {}))
    if model.folder and not own_files and not nested:
        yield f"every {modality} setting, for want of a {PREPROCESSOR}"
    for file, values in family.filled_in.items():
        for name, value in values.items():
            others = (other for factor in (0.5, 2) if (other := _scaled(value, factor)) != value)
            if any(_changes_a_count(family, modality, file, {name: other}) for other in others):
                yield f"{name} = {json.dumps(value)}, which no {file} gives"


def _scaled(value: Any, factor: float) -> Any:
    """With each whole number multiplied, and at least 1."""
    if isinstance(value, Mapping):
        return {name: _scaled(item, factor) for name, item in value.items()}
    if isinstance(value, list):
        return [_scaled(item, factor) for item in value]
    return max(1, int(value * factor)) if type(value) is int else value


def _changes_a_count(
    family: Family, modality: Modality, file: str, setting: Mapping[str, Any]
) -> bool:
    files = {**family.model.files, file: {**family.model.files.get(file, {}), **setting}}
    try:
        other = Family(replace(family.model, files=files), publishers=True)
        return any(
            other.written(modality, [size], {}) != family.written(modality, [size], {})
            for size in (ORDINARY[modality], _LARGE[modality])
        )
    except Exception:  # Then it cannot be said not to matter.
        return True
