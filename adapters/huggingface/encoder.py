"""A model in transformers, run with shape-only weights until its encoder's rows meet the prompt."""

from __future__ import annotations

import copy
import inspect
import os
from collections.abc import Sequence
from typing import Any
from unittest import mock

import torch

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Modality, blanks, building
from portproof.adapters.huggingface.blanks import Size
from portproof.adapters.huggingface.family import ORDINARY, Family, Options
from portproof.adapters.huggingface.hollow import Hollow, hollow
from portproof.adapters.signals import CannotCheck

_MAPPINGS = (
    *("FOR_IMAGE_TEXT_TO_TEXT_", "FOR_MULTIMODAL_LM_", "FOR_SPEECH_SEQ_2_SEQ_"),
    *("FOR_SEQ_TO_SEQ_CAUSAL_LM_", "FOR_RETRIEVAL_", "", "FOR_PRETRAINING_"),
)
_DEPTHS = ("num_hidden_layers", "depth", "encoder_layers", "decoder_layers", "num_blocks")


class _Merged(BaseException):
    """Ends the forward pass, with the number of rows that were to go into the prompt."""


class _UntilMerged(Hollow):
    """`placeholders` is a mask over the prompt's tokens."""

    def __init__(self, placeholders: torch.Tensor, width: int) -> None:
        super().__init__()
        self.placeholders, self.width = placeholders, width

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, size = func.overloadpacket.__name__.rstrip("_"), self.placeholders.numel()
        if name in ("masked_scatter", "index_put"):
            prompt, rows = args[0], args[2]
            whole = prompt.shape[-1] == self.width and prompt.numel() == size * self.width
            if whole and self._is_the_merge(name == "index_put", args[1], rows):
                raise _Merged(rows.numel() // (rows.shape[-1] if rows.dim() > 1 else self.width))
        return super().__torch_dispatch__(func, types, args, kwargs)

    def _is_the_merge(self, by_index: bool, where: Any, rows: Any) -> bool:
        """A model may put other rows first: the text's, or the one row of a special token."""
        several, marks = rows.dim() > 1 or rows.numel() > self.width, self.placeholders
        if not by_index:
            return bool(several)
        kinds = [getattr(index, "dtype", None) for index in where]
        if kinds == [torch.long] * 2:
            return several and bool(marks[tuple(where)].any())
        if several:
            return bool(marks.any())
        return kinds == [torch.bool] and int(marks.sum()) == 1 and torch.equal(where[0], marks)


class Encoder:
    """Making one raises unless an ordinary item gets as far as the prompt."""

    def __init__(self, family: Family, modality: Modality) -> None:
        self.family, self.modality = family, modality
        try:
            self._build(shallow=True)
        except Exception:  # Some models pick the outputs of particular layers.
            self._build(shallow=False)

    def _build(self, shallow: bool) -> None:
        self.model = _hollow_model(self.family, shallow)
        self.rows([ORDINARY[self.modality]], {})

    def rows(self, sizes: Sequence[Size], options: Options, *, real: bool = False) -> int:
        """The rows of all the items together."""
        family, model = self.family, self.model
        made = blanks.cheaply(
            lambda real: family.process(self.modality, sizes, options, real), real=real
        )
        inputs = {
            name: value for name, value in made.items() if name not in ("labels", "video_metadata")
        }
        named = inspect.signature(model.forward).parameters
        inputs |= {name: value for name, value in options.items() if name in named}
        if family.recipe.by_encoder:
            with torch.no_grad(), Hollow():
                return int(model.get_encoder()(**inputs)[0].shape[:-1].numel())
        ids = inputs["input_ids"]
        reserved = torch.isin(ids, torch.tensor(family.placeholder_ids(self.modality)))
        until = _UntilMerged(reserved, _width(model))
        # The model's own check would raise on the very mismatch that is to be counted.
        unchecked = mock.patch.dict(os.environ, TRANSFORMERS_DISABLE_TORCH_CHECK="1")
        try:
            with torch.no_grad(), unchecked, until:
                model(**inputs)
        except _Merged as merged:
            return int(merged.args[0])
        if reserved.any():
            raise CannotCheck("it was not seen to put rows in the place of placeholders")
        return 0


def _width(model: Any) -> int:
    return int(model.get_input_embeddings().weight.shape[-1])


def _model_class(config: Any) -> Any:
    auto = resolve(f"{building.AUTO}.modeling_auto:")
    for mapping in _MAPPINGS:
        if name := getattr(auto, f"MODEL_{mapping}MAPPING_NAMES", {}).get(config.model_type):
            return resolve(f"transformers:{name if isinstance(name, str) else name[0]}")
    stem = type(config).__name__.removesuffix("Config")
    return resolve(f"transformers:{stem}ForConditionalGeneration")


def _hollow_model(family: Family, shallow: bool) -> Any:
    config = copy.deepcopy(getattr(family.config, "thinker_config", None) or family.config)
    text = None if shallow else config.get_text_config()
    for part in building.configs_in(config):
        if shallow or (part is text and part is not config):
            for name in _DEPTHS:
                if type(vars(part).get(name)) is int:
                    setattr(part, name, 1)
            if isinstance(vars(part).get("layer_types"), list):
                part.layer_types = part.layer_types[:1]
    cls = _model_class(config)
    home = "modeling_utils" if building.version().startswith("4.") else "initialization"
    with Hollow(), resolve(f"transformers.{home}:no_init_weights")():
        model = cls(config)
    for module in model.modules():
        for name, weight in module._parameters.items():
            if weight is not None and weight.is_floating_point():
                module._parameters[name] = torch.nn.Parameter(hollow(weight.shape), False)
    return model.eval()
