"""Any model's token counts: TensorRT-LLM's estimate, its placeholders and its encoder's rows."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.huggingface import AXES, Modality, Model, blanks
from portproof.adapters.huggingface.blanks import Size
from portproof.adapters.huggingface.entries import Counter, Current, declare
from portproof.adapters.huggingface.family import ORDINARY, Options
from portproof.adapters.signals import NotOffered
from portproof.adapters.tensorrt_llm import BACKEND, llava
from portproof.adapters.tensorrt_llm._folders import without_weights
from portproof.adapters.tensorrt_llm._inputs import INPUTS, Inputs
from portproof.adapters.tensorrt_llm._upstream import require_release_1_0

#: Text between two items, by which their placeholders are told apart.
_BETWEEN = "~"
_MOST_PIXELS = 2**22


def _build(model: Model) -> Inputs:
    with without_weights(model) as folder:
        return Inputs(folder)


current = Current(_build, gaps=())
BACKEND.use_model = current.use


def require(inputs: Inputs, modality: Modality) -> None:
    if why := inputs.lacks(modality):
        raise NotOffered(why)


def _inputs(modality: Modality) -> Inputs:
    require(inputs := current.get(), modality)
    # A model that fails on an ordinary item may have been set up wrongly, so it is not blamed.
    with current.trying(f"TensorRT-LLM cannot take an ordinary {modality} for this model"):
        _request(modality, [ORDINARY[modality]], {}, False)
    return inputs


def _item(modality: Modality, size: Size, real: bool) -> Any:
    """As TensorRT-LLM's loaders give it: a picture is a tensor of floats from 0 to 1."""
    import torch

    from portproof.adapters.huggingface.hollow import hollow

    if modality == "audio":
        return blanks.item(modality, size, real=True), 16_000
    *frames, height, width = size
    picture = torch.full((3, height, width), 0.5) if real else hollow((3, height, width))
    return [picture] * frames[0] if frames else picture


def _request(
    modality: Modality, sizes: Sequence[Size], options: Options, real: bool
) -> tuple[list[int], Any]:
    inputs = current.get()
    text = _BETWEEN.join(str(inputs.marker(modality, n)) for n in range(1, len(sizes) + 1))

    def process(real: bool) -> tuple[list[int], Any]:
        media = {modality: [_item(modality, size, real) for size in sizes]}
        prompt = {"prompt": text, "multi_modal_data": media, "mm_processor_kwargs": dict(options)}
        return inputs.process(prompt)

    return blanks.cheaply(process, real=real)


def processor(modality: Modality) -> Counter:
    inputs = _inputs(modality)
    between = inputs.tokenizer.encode(_BETWEEN, add_special_tokens=False)[-1]
    own = inputs.own_id(modality)

    def count(sizes: Any, options: Any, real: bool) -> list[int]:
        ids, _ = _request(modality, sizes, options, real)
        items = (run for apart, run in itertools.groupby(ids, between.__eq__) if not apart)
        return [sum(id == own or inputs.is_past_the_end(id) for id in run) for run in items]

    return count


def estimator(modality: Modality) -> Counter:
    """Its estimates say which tokens of a request each item's hash belongs to."""
    inputs = _inputs(modality)
    require_release_1_0()
    if modality != "image" or not hasattr(inputs.processor, "get_num_tokens_per_image"):
        raise NotOffered(f"TensorRT-LLM has no estimator for its {modality}")
    find = resolve(f"{INPUTS}.multimodal:find_mm_token_lengths")

    def count(sizes: Any, options: Any, real: bool) -> Any:
        """A request's options do not reach it, though it is used for that request all the same."""
        images = [StandIn(height=height, width=width) for height, width in sizes]
        return find({"image": images}, inputs.processor)

    return count


def encoder(modality: Modality) -> Counter:
    inputs = _inputs(modality)
    if inputs.model_type != "llava_next":
        raise NotOffered("its encoder is transformers' own, or needs a GPU")
    rows = llava.encoder(inputs.config)

    def count(sizes: Any, options: Any, real: bool) -> Any:
        """Each item is a request of its own, and the requests are encoded in one step."""
        requests = [_request(modality, [size], options, real)[1] for size in sizes]
        for data in requests:
            data["image"]["pixel_values"] = data["image"]["pixel_values"][..., :1, :1]
        return rows(requests)

    return count


def _unknown_option(modality: Modality, arguments: Mapping[str, Any]) -> str | None:
    if arguments.get("options") and not current.get().takes_options:
        return "this model's input processor takes no options"
    return None


def _too_slow(arguments: Mapping[str, Any]) -> str | None:
    """Lists of frames, and Mistral 3's images, go through NumPy. So their pixels are real."""
    own = [arguments[axis] for axis in AXES["video"] if axis in arguments]
    for size in arguments.get("sizes") or [own]:
        if math.prod(size) > _MOST_PIXELS and (
            len(size) > 2 or current.get().model_type == "mistral3"
        ):
            return "its processor works on real pixels here, and takes seconds for so many"
    return None


declare(BACKEND, "estimator", estimator, ["options"], limit=600, unsupported=_unknown_option)
_FACETS = ["options", "batch", "real"]
declare(
    BACKEND, "processor", processor, _FACETS, limit=8, unsupported=_unknown_option, cap=_too_slow
)
declare(BACKEND, "encoder", encoder, ["batch", "real"], limit=8, note=llava.NO_TOWER)
