"""Any model's token counts: vLLM's estimate, its placeholders, and its declared maximum."""

from __future__ import annotations

import functools
import json
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.huggingface import AXES, Modality, building, settings
from portproof.adapters.huggingface.entries import Counter, Current, declare
from portproof.adapters.huggingface.family import ORDINARY
from portproof.adapters.signals import NotOffered
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._gaps import GAPS
from portproof.adapters.vllm._served import Served

current = Current(Served, GAPS)
BACKEND.use_model = current.use
BACKEND.model_imports = ("vllm.config", "vllm.model_executor.models.utils")


def _served(modality: Modality) -> Served:
    """A model that fails on an ordinary item may have been set up wrongly, so it is not blamed."""
    served = current.get()
    if modality not in served.info.supported_mm_limits:
        raise NotOffered(f"vLLM takes no {modality} for this model")
    with current.trying(f"vLLM cannot take an ordinary {modality} for this model"):
        served.placeholders(modality, [ORDINARY[modality]], {})
    return served


def estimator(modality: Modality) -> Counter:
    served = _served(modality)
    if served.estimator(modality, {}) is None:
        raise NotOffered(f"vLLM has no estimator that takes the size of its {modality}")
    with_options = functools.cache(lambda text: served.estimator(modality, json.loads(text)))

    def count(sizes: Any, options: Any, real: bool) -> list[int]:
        return list(map(with_options(json.dumps(options)), sizes))

    return count


def _unknown_option(modality: Modality, arguments: Any) -> str | None:
    """The reference's transformers may be newer than the one that vLLM runs on."""
    for option in arguments.get("options", ()):
        if not settings.takes(current.get().family, modality, option):
            return f"transformers {building.version()}, which this vLLM runs on, has no {option}"
    return None


def _estimator_declines(modality: Modality, arguments: Any) -> str | None:
    if "options" in arguments and not current.get().takes_options(modality):
        return "this estimator takes no options"
    return _unknown_option(modality, arguments)


def processor(modality: Modality) -> Counter:
    served = _served(modality)
    return lambda sizes, options, real: served.placeholders(modality, sizes, options, real=real)


def _processor_declines(modality: Modality, arguments: Any) -> str | None:
    most = current.get().info.supported_mm_limits[modality]
    if most is not None and len(arguments.get("sizes", ())) > most:
        return f"vLLM takes {most} {modality} in a request for this model"
    return _unknown_option(modality, arguments)


def _maximum(modality: Modality, symbol: Any, device: str) -> Function:
    served = _served(modality)
    return lambda options=None: served.maximum(modality, options or {})


def _context(modality: Modality, symbol: Any, device: str) -> Function:
    served = _served(modality)
    return lambda: served.info.ctx.model_config.max_model_len


declare(BACKEND, "estimator", estimator, ["options"], limit=600, unsupported=_estimator_declines)
_FACETS = ["options", "batch", "real"]
declare(BACKEND, "processor", processor, _FACETS, limit=8, unsupported=_processor_declines)
for _each in AXES:
    _declines = functools.partial(_unknown_option, _each)
    for _facet, _load, _unsupported in (
        ("context", _context, None),
        ("maximum", _maximum, _declines),
        ("options_maximum", _maximum, _declines),
    ):
        BACKEND.entry(
            f"{_each}_tokens", "processor", facet=_facet, unsupported=_unsupported, timed=False
        )(functools.partial(_load, _each))
