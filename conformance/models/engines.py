"""Binds `prompt_ids`, the three ops of values and `generate` to a model's tiny checkpoint."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hypothesis import strategies as st

from portproof.adapters.huggingface import Modality
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.huggingface.tiny import Tiny
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.clause import Op
from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.generation import generate_op
from portproof.conformance.ops._engine.prompts import prompt_op
from portproof.conformance.ops._engine.values import values_op

if TYPE_CHECKING:
    from portproof.conformance.models.chosen import ChosenModel


class ModelCheckpoint(Checkpoint):
    """It is written when it is first needed, which it never is for a backend that only counts."""

    def __init__(self, model: ChosenModel) -> None:
        super().__init__()
        self._model = model
        self._made: Tiny | Exception | None = None

    def folder(self, modality: Modality | None = None) -> str:
        """Raises `NotOffered` for a declared gap, and `CannotCheck` for any other."""
        tiny = self._tiny
        if modality and modality not in tiny.modalities:
            why = tiny.left_out.get(modality, "its processor has no placeholder for one")
            raise NotOffered(f"its tiny checkpoint takes no {modality}: {why}")
        return tiny.folder

    def drawn(self, arguments: Callable[[Messages], Mapping[str, Any]]) -> Any:
        return st.deferred(lambda: self.chats.drawn().map(arguments))

    def ask(self, command: str, **payload: Any) -> dict[str, Any]:
        if "options" in payload:
            served = self._model.spec["engine_args"].get("mm_processor_kwargs", {})
            payload["options"] = {**served, **payload["options"]}
        return dict(
            self._model.publisher.ask(f"reference:{command}", folder=self.folder(), **payload)
        )

    @property
    def modalities(self) -> Sequence[Modality]:
        return self._tiny.modalities

    @property
    def placeholder_ids(self) -> Sequence[int]:
        return self._tiny.placeholder_ids

    @property
    def settings(self) -> Mapping[str, Mapping[str, Any]]:
        return self._tiny.settings

    @property
    def may_pad_hop(self) -> bool:
        return bool(self._model.require("audio")["may_pad_hop"])

    @property
    def _tiny(self) -> Tiny:
        """One that could not be written is not tried again for each clause."""
        if self._made is None:
            try:
                self._made = self._model.tiny()
            except (NotOffered, CannotCheck) as error:
                self._made = error
        if isinstance(self._made, Exception):
            raise self._made
        return self._made


def names(model: ChosenModel) -> list[str]:
    return ["prompt_ids", *(f"{modality}_values" for modality in model.modalities), "generate"]


def bind(model: ChosenModel, template: Op) -> Op:
    modality: Any = template.name.removesuffix("_values") if "_values" in template.name else None
    checkpoint, about = model.checkpoint, [modality] if modality else model.modalities
    if modality:
        op = values_op(checkpoint, modality, template.reference)
    else:
        op = (generate_op if template.name == "generate" else prompt_op)(
            checkpoint, template.reference
        )
    # Whatever was guessed is written in the checkpoint, which both sides then read.
    folder = functools.partial(checkpoint.folder, modality)
    return op.about(dataclasses.replace(model.subject(*about), guess=None, checkpoint=folder))
