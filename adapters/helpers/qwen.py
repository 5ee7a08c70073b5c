"""Turning the arguments of the Qwen-VL ops into what the stacks that serve those models take."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.backend import Decliner, Function
from portproof.adapters.helpers.stand_in import ABSENT, StandIn
from portproof.adapters.helpers.supplies import copies

#: The model whose way of timing a video each value of `video_time` names.
MODEL_TYPES = {"counted": "qwen2_vl", "timed": "qwen2_5_vl", "split": "qwen3_vl"}
#: An image's and a video's ids are their token types.
TOKEN_IDS = {
    "image_token_id": 1,
    "video_token_id": 2,
    "vision_start_token_id": 3,
    "vision_end_token_id": 4,
}
#: What each entry of `mrope_positions` supplies.
MAKES_IDS = copies("makes token ids from the token types")
#: For `expand_placeholders` in a stack that refuses a spare pad token, but needs no wrapper.
NO_WRAPPER = {"refuses-a-typed-pad-for-a-marker": "drops the wrapper: here a pad alone is a marker"}


def input_ids(token_types: NDArray[Any]) -> NDArray[np.int64]:
    """Prompts with these token types, in which the text next to a run opens or closes it."""
    ids: NDArray[np.int64] = np.maximum(token_types, 0).astype(np.int64)
    visual = token_types > 0
    ids[:, :-1][visual[:, 1:] & ~visual[:, :-1]] = TOKEN_IDS["vision_start_token_id"]
    ids[:, 1:][visual[:, :-1] & ~visual[:, 1:]] = TOKEN_IDS["vision_end_token_id"]
    return ids


def config(merge_size: int, video_time: str, tokens_per_second: int) -> Any:
    """What a model reads of its config to find positions. Only Qwen2.5-VL's has a rate."""
    rate = tokens_per_second if video_time == "timed" else ABSENT
    vision = StandIn(spatial_merge_size=merge_size, tokens_per_second=rate)
    return StandIn(vision_config=vision, **TOKEN_IDS)


def grid_tensors(
    image_grids: Sequence[Sequence[int]], video_grids: Sequence[Sequence[int]], device: str = "cpu"
) -> dict[str, Any]:
    import torch

    grids = {"image": [[1, *grid] for grid in image_grids], "video": video_grids}
    return {
        f"{kind}_grid_thw": torch.tensor(found, device=device) if found else None
        for kind, found in grids.items()
    }


def timed_otherwise(video_time: str, arguments: Mapping[str, Any]) -> str | None:
    if arguments["video_grids"] and arguments["video_time"] != video_time:
        return "another model times its videos that way"
    return None


def not_one_request(arguments: Mapping[str, Any]) -> str | None:
    if len(arguments["token_types"]) > 1 or (arguments["token_types"] < 0).any():
        return "it is given one request at a time, without padding"
    return None


def only_with(name: str, value: Any) -> Decliner:
    """Declines the cases in which an argument differs from the one value that upstream has."""
    return lambda arguments: None if arguments[name] == value else f"its {name} is always {value}"


def grid_by(resize: Callable[..., Iterable[int]]) -> Function:
    """The op `qwen_image_grid`, from a copy of the publisher's `smart_resize`."""

    def qwen_image_grid(
        height: int, width: int, patch_size: int, merge_size: int, **limits: int
    ) -> list[int]:
        sides = resize(height, width, factor=patch_size * merge_size, **limits)
        return [side // patch_size for side in sides]

    return qwen_image_grid
