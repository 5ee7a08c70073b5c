"""What a built processor says of itself: its settings, and the options that a call may change."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from portproof.adapters.huggingface import Modality
from portproof.adapters.huggingface.family import Family

_GROUPS = {"image": "images_kwargs", "video": "videos_kwargs", "audio": "audio_kwargs"}
#: Options that say in what state an item comes or what to return, and those that need a second
#: item, such as a video's sound. Frames are never sampled.
_NOT_FLIPPED = re.compile(
    r"return_|do_(rescale|normalize|convert|sample|pad$|center_crop)|disable_grouping|padding"
    r"|truncation|default_to_square|draw_on_frames|.*audio_(in|from)_video|m.._(num_)?frames|max_fps"
    r"|max_length"
)
_LIMIT = re.compile(r"(^|_)(max|min)_")


def of(family: Family) -> dict[str, dict[str, Any]]:
    """By modality, and under "processor" those of the processor itself."""
    found = {"processor": _plain(vars(family.processor))}
    for modality in family.modalities:
        part = family.part(modality)
        names = {*part.to_dict(), *_declared(family, modality)}
        values = {name: getattr(part, name, None) for name in sorted(names)}
        found[modality] = _plain({**values, **_call_defaults(family, modality)})
    return found


def of_parts(family: Family) -> dict[str, dict[str, Any]]:
    """By modality, the numbers and switches that its part would save."""
    saved = {modality: _plain(family.part(modality).to_dict()) for modality in family.modalities}
    return {
        modality: {name: value for name, value in values.items() if not isinstance(value, str)}
        for modality, values in saved.items()
    }


def takes(family: Family, modality: Modality, option: str) -> bool:
    """Whether this release of transformers has the option at all."""
    declared = _declared(family, modality)
    return not declared or option in declared


def options(family: Family, modality: Modality) -> Iterator[dict[str, Any]]:
    """Each boolean flipped and each limit halved, one at a time."""
    every = of(family)
    now = {**every["processor"], **every[modality]}
    size = now.get("size")
    most = size.get("longest_edge") if isinstance(size, dict) else None
    for name, annotation in _declared(family, modality).items():
        value = now.get(name)
        if _NOT_FLIPPED.match(name):
            continue
        if (
            name == "do_resize"
        ):  # Only a model that takes any whole number of patches can do without.
            yield from [{name: not value}] if "merge_size" in now else []
        elif isinstance(value, bool) or (value is None and re.search(r"\bbool\b", annotation)):
            yield {name: not value}
        elif name == "size" and most and most // 2 >= now["size"].get("shortest_edge", 0):
            yield {name: {**now["size"], "longest_edge": most // 2}}
        elif name == "max_pixels" and (area := value or most):
            yield {name: area // 2}
        elif _LIMIT.search(name) and type(value) is int and value > 1:
            yield {name: value // 2}


def _declared(family: Family, modality: Modality) -> dict[str, str]:
    """The keyword arguments that a call takes for this modality, with their annotations."""
    whole = getattr(family.processor, "valid_processor_kwargs", None)
    groups = [getattr(family.part(modality), "valid_kwargs", None)]
    groups.append(_annotations(whole).get(_GROUPS[modality]))
    found = {name: str(kind) for group in groups for name, kind in _annotations(group).items()}
    own = {name: str(kind) for name, kind in _annotations(whole).items() if "_kwargs" not in name}
    return {**own, **found}


def _annotations(kind: Any) -> Mapping[str, Any]:
    return dict(getattr(kind, "__annotations__", {}))


def _call_defaults(family: Family, modality: Modality) -> Mapping[str, Any]:
    """A processor may call its parts with other defaults than their own."""
    declared = getattr(family.processor, "valid_processor_kwargs", None)
    older = getattr(declared, "_defaults", {}).get(_GROUPS[modality], {})
    return {**getattr(family.processor, _GROUPS[modality], {}), **older}


def _plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those that are set, and that JSON can hold."""
    found = {}
    for name, value in values.items():
        if type(value).__name__ == "SizeDict":
            value = {key: side for key, side in vars(value).items() if side is not None}
        try:
            if value is not None and not name.startswith("_") and "token_id" not in name:
                found[name] = json.loads(json.dumps(value))
        except (TypeError, ValueError):
            continue
    return found
