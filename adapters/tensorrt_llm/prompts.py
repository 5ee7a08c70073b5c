"""What a model gets from TensorRT-LLM's loaders and input processors: its ids, and its pixels."""

from __future__ import annotations

import functools
import itertools
import json
from collections.abc import Callable, Mapping
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.huggingface import Modality, chats, prompting
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.adapters.tensorrt_llm import BACKEND, _folders, models
from portproof.adapters.tensorrt_llm._inputs import INPUTS
from portproof.adapters.tensorrt_llm._requests import Request, Requests
from portproof.adapters.tensorrt_llm._upstream import require_release_1_0

_entry = functools.partial(BACKEND.entry, timed=False)
_CREATE = f"{INPUTS}:create_input_processor"


def requests() -> Requests:
    """For the tiny checkpoint of the model that is being checked."""
    with models.current.trying("TensorRT-LLM cannot be set up with its tiny checkpoint") as model:
        _folders.architecture(model)
        options = model.engine_args.get("mm_processor_kwargs", {})
        made = _requests_for(models.current.checkpoint, json.dumps(options))
    if options and not made.inputs.takes_options:
        raise NotOffered("this model's input processor takes no mm_processor_kwargs")
    return made


@functools.lru_cache(maxsize=1)
def _requests_for(checkpoint: str, options: str) -> Requests:
    with _folders.of_checkpoint(checkpoint) as folder:
        return Requests(folder, json.loads(options))


def not_taken(arguments: Mapping[str, Any]) -> str | None:
    reasons = (requests().inputs.lacks(part["type"]) for part in chats.parts(arguments))
    return next(filter(None, reasons), None)


def _prompt_ids(make: Callable[[Messages], Request]) -> Function:
    inputs = requests().inputs

    def prompt_ids(messages: Messages) -> Any:
        """A run of ids past the vocabulary is given the placeholder of the item that it is for."""
        prompt, sampling = make(messages)
        ids, _ = inputs.process(prompt, **sampling)
        kinds = itertools.cycle([part["type"] for part in chats.parts(messages)])
        if not prompt.get("multi_modal_data"):
            return ids
        runs = [(past, list(run)) for past, run in itertools.groupby(ids, inputs.is_past_the_end)]
        named = ([inputs.own_id(next(kinds))] * len(run) if past else run for past, run in runs)
        return list(itertools.chain(*named))

    return prompt_ids


@_entry("prompt_ids", "python-api", _CREATE, unsupported=not_taken)
def _by_the_api(create: Function, device: str) -> Function:
    return _prompt_ids(requests().by_the_api)


def _beyond_the_server(arguments: Mapping[str, Any]) -> str | None:
    if "video" in chats.kinds(arguments):
        return "it takes 8 frames of every video, which is another convention"
    return not_taken(arguments)


@_entry("prompt_ids", "server", _CREATE, unsupported=_beyond_the_server)
def _by_the_server(create: Function, device: str) -> Function:
    require_release_1_0()
    if requests().options:
        raise NotOffered("its server takes no mm_processor_kwargs")
    return _prompt_ids(requests().by_the_server)


def _values(modality: Modality, make: Callable[[str], Request]) -> Function:
    made = requests()
    models.require(made.inputs, modality)

    def values(path: str) -> Any:
        prompt, sampling = make(path)
        _, data = made.inputs.process(prompt, **sampling)
        try:
            return prompting.values(data[modality], modality)
        except LookupError as error:
            raise CannotCheck(f"the encoder's input was not found: {error!r}") from error

    return values


def _alone(modality: Modality, path: str) -> Request:
    return requests().by_the_api(chats.alone({"type": modality, "path": path}))


def _loaded(modality: Modality, create: Function, device: str) -> Function:
    return _values(modality, functools.partial(_alone, modality))


def _opened(path: str) -> Request:
    prompt, sampling = _alone("image", path)
    prompt["multi_modal_data"]["image"] = [resolve("PIL.Image:open")(path)]
    return prompt, sampling


def _beside_a_video(path: str) -> Request:
    prompt, sampling = _opened(path)
    prompt["prompt"] += requests().inputs.marker("video")
    prompt["multi_modal_data"]["video"] = [[resolve("torch:zeros")(3, 56, 56)] * 2]
    return prompt, sampling


for _modality in ("image", "video"):
    _entry(f"{_modality}_values", "python-api", _CREATE)(functools.partial(_loaded, _modality))
_OPENS = {"reads-any-picture": "the adapter opens the file, as a user who passes a PIL image does"}


@_entry("image_values", "pil", _CREATE, supplies=_OPENS)
def _from_pillow(create: Function, device: str) -> Function:
    return _values("image", _opened)


@_entry("image_values", "pil-beside-a-video", _CREATE, supplies=_OPENS)
def _from_both(create: Function, device: str) -> Function:
    models.require(requests().inputs, "video")
    return _values("image", _beside_a_video)
