"""Any model's token counts: its estimate, its placeholders, and its encoder's rows."""

from __future__ import annotations

import functools
from typing import Any

from portproof.adapters.huggingface import Modality, building
from portproof.adapters.huggingface.entries import Counter, Current, declare
from portproof.adapters.huggingface.family import ORDINARY, Family
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.adapters.transformers import BACKEND
from portproof.adapters.transformers._gaps import GAPS

current = Current(Family, GAPS)
BACKEND.use_model = current.use
BACKEND.model_imports = ("transformers.processing_utils", "transformers.modeling_utils")


def _family(modality: Modality) -> Family:
    family = current.get()
    if modality not in family.modalities:
        raise NotOffered(f"in transformers {building.version()} it has no {modality} placeholder")
    return family


def estimator(modality: Modality) -> Counter:
    family = _family(modality)
    if not family.has_estimator(modality):
        raise NotOffered(f"its processor has no estimator for {modality}")

    def count(sizes: Any, options: Any, real: bool) -> list[Any]:
        found = family.estimated(modality, sizes, options)
        return [{"span": span} for span in found] if family.recipe.estimates_span else list(found)

    return count


def processor(modality: Modality) -> Counter:
    family = _family(modality)
    if modality == family.recipe.by_encoder:
        raise NotOffered("its processor writes no placeholders")

    def count(sizes: Any, options: Any, real: bool) -> list[int]:
        return [tokens for tokens, _ in family.written(modality, sizes, options, real=real)]

    with current.trying(f"its processor cannot take an ordinary {modality}"):
        (tokens,) = count([ORDINARY[modality]], {}, False)
    if tokens == 1 and not family.has_estimator(modality):
        raise NotOffered(f"transformers {building.version()} leaves the placeholders to the model")
    return count


@functools.lru_cache(maxsize=1)
def _encoder(family: Family, modality: Modality) -> Any:
    from portproof.adapters.huggingface.encoder import Encoder

    try:
        with current.trying("its encoder does not run"):
            return Encoder(family, modality)
    except (NotOffered, CannotCheck) as error:
        return error


def encoder(modality: Modality) -> Counter:
    if isinstance(built := _encoder(_family(modality), modality), Exception):
        raise built
    return lambda sizes, options, real: built.rows(sizes, options, real=real)


#: The dense sweep, `every-size` or `every-length`.
_SCREEN = {"every-[sl]*": "this is the estimator that the sweep is compared with"}
declare(BACKEND, "estimator", estimator, ["options", "batch"], limit=40, supplies=_SCREEN)
declare(BACKEND, "processor", processor, ["options", "batch", "real"], limit=3)
declare(BACKEND, "encoder", encoder, ["options", "batch", "real"], limit=5)
