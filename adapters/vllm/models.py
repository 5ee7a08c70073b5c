"""Any model's token counts: vLLM's estimate, its placeholders, and its declared maximum."""

from __future__ import annotations

import functools
import json
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.models import AXES, Modality, building
from portproof.adapters.models.entries import Counter, Current, declare
from portproof.adapters.models.family import ORDINARY
from portproof.adapters.signals import NotOffered
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._served import Served

_current = Current(Served)
BACKEND.use_model = _current.use


def _served(modality: Modality) -> Served:
    """A model that fails on an ordinary item is taken to be set up wrongly, and is not judged."""
    served = _current.get()
    if modality not in served.info.supported_mm_limits:
        raise NotOffered(f"vLLM takes no {modality} for this model")
    try:
        served.placeholders(modality, [ORDINARY[modality]], {})
    except Exception as error:
        why = building.reason(error.__cause__ or error)
        raise NotOffered(f"it does not run from config files alone: {why}") from None
    return served


def estimator(modality: Modality) -> Counter:
    served = _served(modality)
    if served.estimator(modality, {}) is None:
        raise NotOffered(f"vLLM has no estimator that takes the size of its {modality}")
    with_options = functools.cache(lambda text: served.estimator(modality, json.loads(text)))

    def count(sizes: Any, options: Any, real: bool) -> list[int]:
        return list(map(with_options(json.dumps(options)), sizes))

    return count


def _without_options(arguments: Any) -> str | None:
    modality: Modality = "video" if "num_frames" in arguments else "image"
    modality = "audio" if "num_samples" in arguments else modality
    if "options" in arguments and not _current.get().takes_options(modality):
        return "this estimator takes no options"
    return None


def processor(modality: Modality) -> Counter:
    served = _served(modality)
    return lambda sizes, options, real: served.placeholders(modality, sizes, options, real=real)


def _several(arguments: Any) -> str | None:
    if "sizes" not in arguments:
        return None
    (modality,) = (name for name, axes in AXES.items() if len(axes) == len(arguments["sizes"][0]))
    most = _current.get().info.supported_mm_limits[modality]
    if most is not None and len(arguments["sizes"]) > most:
        return f"vLLM takes {most} {modality} in a request for this model"
    return None


def _maximum(modality: Modality, symbol: Any, device: str) -> Function:
    served = _served(modality)
    return lambda options=None: served.maximum(modality, options or {})


declare(BACKEND, "estimator", estimator, ["options"], limit=600, unsupported=_without_options)
declare(
    BACKEND, "processor", processor, ["options", "batch", "real"], limit=8, unsupported=_several
)
for _modality in AXES:
    _entry = functools.partial(BACKEND.entry, f"{_modality}_tokens", "processor", timed=False)
    for _facet in ("maximum", "options_maximum"):
        _entry(facet=_facet)(functools.partial(_maximum, _modality))
