"""The commands by which the reference's worker answers for a tiny checkpoint.

Media arrive decoded, as arrays under each part's "data". A part may have "values" too: the
processor's, and a backend's that are to replace them. A command that transformers raises on gives
{"raised": reason}, and the host decides what that means.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import torch
from PIL import Image
from transformers import AutoProcessor

from portproof.adapters.huggingface import Modality, building, chats, forward, prompting, tiny
from portproof.adapters.huggingface.chats import Messages, Part

if TYPE_CHECKING:
    from portproof.adapters.process.worker.server import Server

Reply = dict[str, Any]
_FRAME_MASKS = ("feature_attention_mask", "input_features_mask")


def _command(function: Callable[..., Reply]) -> Callable[..., Reply]:
    def command(server: Server, **payload: Any) -> Reply:
        building.quieten()
        try:
            return function(**payload)
        except MemoryError:
            raise
        except Exception as error:
            return {"raised": building.reason(error)}

    return command


@_command
def ids(folder: str, messages: Messages, options: Mapping[str, Any]) -> Reply:
    """With the id that marks a video before it is expanded, where the processor has one."""
    processor, found = _processor(folder), _inputs(folder, messages, options)["input_ids"]
    token = getattr(processor, "video_token", None)
    marker = processor.tokenizer.convert_tokens_to_ids(str(token)) if token else None
    return {"ids": found[0].tolist(), "video_marker": marker}


@_command
def values(folder: str, part: Part, options: Mapping[str, Any]) -> Reply:
    """With the number of a clip's frames that are not padding, where the processor says it."""
    made = _inputs(folder, chats.alone(part), options)
    masks = [made[name] for name in _FRAME_MASKS if name in made]
    found = torch.as_tensor(prompting.values(made, part["type"]))
    frames = int(masks[0].sum(-1).max()) if masks else None
    coarse = found.dtype == torch.bfloat16
    return {"values": found.float().numpy(), "frames": frames, "coarse": coarse}


@_command
def following(
    folder: str, messages: Messages, options: Mapping[str, Any], answer: Sequence[int]
) -> Reply:
    """The logprob of each token that can follow the answer so far."""
    made = _inputs(folder, messages, options)
    return {"logprobs": forward.logprobs(_model(folder, "float32"), made, answer, 1)[0].numpy()}


@_command
def scores(
    folder: str, messages: Messages, options: Mapping[str, Any], answer: Sequence[int] | None
) -> Reply:
    """For each token of the answer, or with None of the prompt: its logprob, and the best one."""
    made = _inputs(folder, messages, options)
    tokens, table = _table(_model(folder, "float32"), made, answer)
    best = table.max(-1)
    own = table.gather(1, torch.tensor(tokens)[:, None])[:, 0]
    return {"own": own.numpy(), "best": best.values.numpy(), "best_ids": best.indices.numpy()}


@_command
def movement(
    folder: str,
    messages: Messages,
    options: Mapping[str, Any],
    answer: Sequence[int] | None,
    dtype: str,
    noise: Mapping[Modality, Sequence[float]],
) -> Reply:
    """The most that any logprob moves in this dtype, with noise of this spread and mean added."""
    made = _inputs(folder, messages, options)
    _, exact = _table(_model(folder, "float32"), made, answer)
    random = torch.Generator().manual_seed(0)
    for modality, (spread, mean) in noise.items():
        found = prompting.values(made, modality)
        found += mean + spread * torch.randn(found.shape, generator=random)
    _, moved = _table(_model(folder, dtype), made, answer)
    return {"movement": float((exact - moved).abs().nan_to_num(0, 0).max())}


@_command
def token_ids(folder: str, texts: Sequence[str]) -> Reply:
    """The ids of tokens that are given as they print, with -1 for text that names no single one."""
    return {"ids": [_printed(folder).get(text, -1) for text in texts]}


def _table(model: Any, made: Mapping[str, Any], answer: Sequence[int] | None) -> Any:
    """The tokens that are scored, and the logprobs from which each was chosen."""
    if answer is None:
        prompt = made["input_ids"][0].tolist()
        return prompt[1:], forward.logprobs(model, made, [], len(prompt))[:-1]
    return answer, forward.logprobs(model, made, answer[:-1], len(answer))


def _inputs(folder: str, messages: Messages, options: Mapping[str, Any]) -> dict[str, Any]:
    made = prompting.inputs(_processor(folder), [chats.with_parts(messages, _given)], **options)
    for kind in {part["type"] for part in chats.parts(messages) if "values" in part}:
        pairs = [part["values"] for part in chats.parts(messages) if part["type"] == kind]
        _adopt(prompting.values(made, kind), [list(map(torch.tensor, pair)) for pair in pairs])
    return made


def _adopt(whole: Any, pairs: Sequence[Sequence[Any]]) -> None:
    """Put each item's values from a backend in the place of the processor's own. Items lie one
    after another, or else each in a corner of its own row."""
    sizes = [own.numel() for own, _ in pairs]
    if whole.is_contiguous() and sum(sizes) == whole.numel():
        places = whole.view(-1).split(sizes)
    else:
        corners = (tuple(map(slice, own.shape[1:])) for own, _ in pairs)
        places = [row[corner] for row, corner in zip(whole, corners, strict=True)]
    for place, (own, theirs) in zip(places, pairs, strict=True):
        if not torch.allclose(place, own.view_as(place), atol=1e-5):
            raise LookupError("an item's values are not the same beside others as alone")
        place.copy_(theirs.view_as(place))


def _given(part: Part) -> Part:
    kind, data = part["type"], part["data"]
    if kind != "video":
        return {"type": kind, kind: Image.fromarray(data) if kind == "image" else data}
    (_, height, width, _), count, fps = data.shape, part["total"], part["fps"]
    metadata = {"total_num_frames": count, "fps": fps, "duration": count / fps}
    metadata |= {"height": height, "width": width, "frames_indices": part["indices"]}
    return {"type": kind, kind: data, "metadata": metadata}


@functools.lru_cache(maxsize=1)
def _processor(folder: str) -> Any:
    return AutoProcessor.from_pretrained(folder)


@functools.lru_cache(maxsize=2)
def _model(folder: str, dtype: str) -> Any:
    return tiny.load(folder, dtype)[1]


@functools.lru_cache(maxsize=1)
def _printed(folder: str) -> dict[str, int]:
    tokenizer, found = _processor(folder).tokenizer, dict[str, int]()
    for token, text in enumerate(tokenizer.batch_decode([[id] for id in range(len(tokenizer))])):
        found[text] = -1 if text in found else token
    return {**tokenizer.get_vocab(), **found}
