"""A port with an entry for each fault of `engine.py`, and for each right way to do the same."""

from __future__ import annotations

import functools
import sys
from pathlib import Path
from typing import Any

sys.path.append(str(Path(__file__).parents[2]))

from mutation.engines import faults
from mutation.engines.engine import Engine
from portproof.adapters.huggingface import AXES, building, tiny

_FACETS = ("chunked", "cached", "speculative", "beams", "dtype")
_folder = ""


def use_model(model: Any) -> None:
    global _folder
    _folder = model.checkpoint
    building.quieten()


@functools.lru_cache(maxsize=1)
def _engine(folder: str, fault: str) -> Engine:
    processor, model = _loaded(folder, "bfloat16" if fault == "bfloat16" else "float32")
    return Engine(processor, model, fault)


def _answer(fault: str, method: str, *given: Any, **arguments: Any) -> Any:
    return getattr(_engine(_folder, fault), method)(*given, **arguments)


_loaded = functools.cache(tiny.load)
for _name in {name for kind in faults.FAULTS for name in faults.names(kind) + faults.RIGHT[kind]}:
    _methods = {"generate": ["generate"], **{f"generate_{facet}": [facet] for facet in _FACETS}}
    if _name != "hidden":
        _methods |= {"prompt_ids": ["prompt_ids"], **{f"{m}_values": ["values", m] for m in AXES}}
    for _function, _method in _methods.items():
        globals()[f"{_function}__{_name}"] = functools.partial(_answer, _name, *_method)
