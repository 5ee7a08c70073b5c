"""The commands of the worker that holds the Hugging Face processors, which set the right counts."""

from __future__ import annotations

import dataclasses
import dis
import re
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import (
    Modality,
    Model,
    building,
    guesses,
    hub,
    settings,
    tokenizer,
)
from portproof.adapters.huggingface.building import reason
from portproof.adapters.huggingface.family import ESTIMATOR, ORDINARY, PARTS, Family, Options
from portproof.adapters.huggingface.gaps import declared
from portproof.adapters.huggingface.recipes import recipe
from portproof.adapters.huggingface.tiny import checkpoint
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.adapters.transformers._gaps import GAPS

if TYPE_CHECKING:
    from portproof.adapters.process.worker.server import Server

_PLACEHOLDERS = re.compile(rf"(image|video|audio)_token|{ESTIMATOR}")


def families(server: Server) -> list[str]:
    """Every `model_type` whose processor has to do with placeholders."""
    return sorted(
        kind
        for kind, name in building.processor_names().items()
        if recipe(kind, name).by_encoder or _PLACEHOLDERS.search(_source(kind, name))
    )


def known(server: Server) -> list[str]:
    """Every `model_type` that has a config."""
    return list(resolve(f"{building.AUTO}.configuration_auto:CONFIG_MAPPING_NAMES"))


def fetch(server: Server, repository: str, **how: bool) -> str:
    return hub.fetch(repository, **how)


def tiny(server: Server, spec: dict[str, Any], seed: int = 0) -> dict[str, Any]:
    """The fields of the model's `Tiny`, or else why it has none: as declared, or as an error."""
    try:
        return dataclasses.asdict(checkpoint(Model(**spec), seed))
    except building.Unbuilt as error:
        return {"unbuilt": str(error)}
    except CannotCheck as error:
        return {"error": str(error)}


def describe(server: Server, spec: dict[str, Any]) -> dict[str, Any]:
    """The model's settings, and for each modality its options or else why it has no counts."""
    kind = spec["model_type"]
    try:
        with declared(GAPS, kind, "it cannot be built from its config files"):
            if not (family := _family(server, spec)).modalities:
                raise CannotCheck("it has no placeholder that Portproof knows of")
    except (NotOffered, CannotCheck) as error:
        source = _source(kind, building.processor_names().get(kind))
        likely = [modality for modality in PARTS if PARTS[modality][0] in source] or ["image"]
        return {"modalities": dict.fromkeys(likely, _obstacle(error))}
    found: dict[str, Any] = {}
    for modality in family.modalities:
        try:
            with declared(GAPS, kind, f"it cannot take an ordinary {modality}"):
                found[modality] = _modality(server, family, modality)
        except (NotOffered, CannotCheck) as error:
            found[modality] = _obstacle(error)
    return {
        "modalities": found,
        "settings": settings.of(family),
        "defaults": {} if family.model.folder else settings.of_parts(family),
    }


def _modality(server: Server, family: Family, modality: Modality) -> dict[str, Any]:
    if not _count(server, family, modality, [ORDINARY[modality]], {}, False)[0][0]:
        raise CannotCheck("it writes no placeholder that Portproof knows of")
    return {
        "options": list(settings.options(family, modality)),
        "screens": family.has_estimator(modality) and not family.recipe.estimates_span,
        "guesses": list(guesses.of(family, modality)),
        "may_pad_hop": family.recipe.may_pad_hop if modality == "audio" else None,
    }


def _obstacle(error: Exception) -> dict[str, Any]:
    return {"obstacle": str(error), "declared": isinstance(error, NotOffered)}


def count(
    server: Server,
    spec: dict[str, Any],
    modality: Modality,
    batches: list[list[list[int]]],
    options: Options,
    real: bool,
) -> list[dict[str, Any]]:
    """For each batch of items, the processor's counts, or the exception that it raised."""
    family, outcomes = _family(server, spec), []
    for index, sizes in enumerate(batches):
        server.tick(index)
        outcome: dict[str, Any]
        try:
            outcome = {"counts": _count(server, family, modality, sizes, options, real)}
        except MemoryError:
            raise
        except Exception as error:
            outcome = {"raised": reason(error), "refused": _on_purpose(error)}
        outcomes.append(outcome)
    return outcomes


def estimate(
    server: Server,
    spec: dict[str, Any],
    modality: Modality,
    sizes: list[list[int]],
    options: Options,
) -> list[int | None]:
    """The estimator's counts, with None where it raises."""
    family = _family(server, spec)

    def each(part: list[list[int]]) -> list[int | None]:
        server.tick()
        try:
            return [int(tokens) for tokens in family.estimated(modality, part, options)]
        except Exception:
            middle = len(part) // 2
            return each(part[:middle]) + each(part[middle:]) if middle else [None]

    return each(sizes)


def _family(server: Server, spec: dict[str, Any]) -> Family:
    model = Model(**{**spec, "settings": {}, "defaults": {}})
    if "family" not in server.state or server.state["family"].model != model:
        building.quieten()
        server.state["family"], server.state["encoder"] = Family(model, publishers=True), None
    family: Family = server.state["family"]
    return family


def _count(
    server: Server,
    family: Family,
    modality: Modality,
    sizes: Sequence[Sequence[int]],
    options: Options,
    real: bool,
) -> list[tuple[int, int]]:
    if modality != family.recipe.by_encoder:
        return family.written(modality, sizes, options, real=real)
    from portproof.adapters.huggingface.encoder import Encoder

    encoder = server.state["encoder"] = server.state["encoder"] or Encoder(family, modality)
    return [(encoder.rows([size], options),) * 2 for size in sizes]


def _on_purpose(error: Exception) -> bool:
    """Whether transformers raised a ValueError itself, as against tripping over the input."""
    *_, (frame, _) = traceback.walk_tb(error.__traceback__)
    ours = frame.f_globals.get("__name__", "").startswith("transformers")
    explicit = dis.opname[frame.f_code.co_code[frame.f_lasti]] == "RAISE_VARARGS"
    return isinstance(error, ValueError) and ours and explicit


def _source(kind: str, processor: str | None) -> str:
    """That of the family's own processor, which need not be importable, or of a borrowed one."""
    folder = Path(resolve("transformers.models:__file__")).parent / kind.replace("-", "_")
    if own := list(folder.glob("processing_*.py")):
        return "".join(path.read_text(encoding="utf-8") for path in own)
    try:
        return tokenizer.source_of(resolve(f"transformers:{processor}"))
    except (ImportError, CannotCheck):
        return ""
