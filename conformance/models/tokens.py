"""Binds `image_tokens`, `video_tokens` and `audio_tokens` to a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from portproof.conformance.authoring.clause import Op
from portproof.conformance.models.standard import Processor
from portproof.conformance.ops._model_tokens import token_op

if TYPE_CHECKING:
    from portproof.conformance.models.chosen import ChosenModel


def names(model: ChosenModel) -> list[str]:
    return [f"{modality}_tokens" for modality in model.modalities]


def bind(model: ChosenModel, template: Op) -> Op:
    modality: Any = template.name.removesuffix("_tokens")
    subject = model.subject(modality)
    standard = Processor(modality, model.publisher, model.spec, model.require(modality))
    return token_op(template.reference, standard).about(subject)
