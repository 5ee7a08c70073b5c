"""Qwen-VL's positions, in TensorRT-LLM's PyTorch backend and in the runner of its engines."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import qwen
from portproof.adapters.helpers.stand_in import partly
from portproof.adapters.tensorrt_llm import BACKEND, OUTSIDE_1_0_TO_1_2
from portproof.adapters.tensorrt_llm._upstream import RUNNER, require_release_1_0

_PROCESSOR = "tensorrt_llm._torch.models.modeling_qwen2vl:Qwen2VLInputProcessorBase"


def _positions(find: Function) -> Function:
    """`find` takes a model's config, its videos' seconds and then upstream's own keywords."""
    import torch

    def mrope_positions(
        token_types: Any,
        image_grids: Sequence[Sequence[int]],
        video_grids: Sequence[Sequence[int]],
        merge_size: int,
        video_time: str,
        seconds_per_group: Sequence[float],
        tokens_per_second: int,
    ) -> Any:
        positions, offsets = find(
            qwen.config(merge_size, video_time, tokens_per_second),
            torch.tensor(seconds_per_group) if video_time == "timed" else None,
            input_ids=torch.from_numpy(qwen.input_ids(token_types)),
            attention_mask=torch.from_numpy(token_types >= 0).long(),
            **qwen.grid_tensors(image_grids, video_grids),
        )
        return positions, offsets.flatten()

    return mrope_positions


def _splits_a_video(arguments: Mapping[str, Any]) -> str | None:
    split = arguments["video_time"] == "split"
    return qwen.timed_otherwise("timed", arguments) if split else None


@BACKEND.entry(
    "mrope_positions",
    "input-processor",
    f"{_PROCESSOR}.get_rope_index",
    absent="!=1.0.*",
    unsupported=_splits_a_video,
    supplies=qwen.MAKES_IDS,
)
def _in_the_processor(find: Function, device: str) -> Function:
    require_release_1_0()
    return _positions(
        lambda config, seconds, **inputs: find(config, second_per_grid_ts=seconds, **inputs)
    )


@BACKEND.entry(
    "mrope_positions",
    "engine-runner",
    f"{RUNNER}.get_rope_index",
    absent=OUTSIDE_1_0_TO_1_2,
    unsupported=partial(qwen.timed_otherwise, "counted"),
    supplies=qwen.MAKES_IDS,
)
def _in_the_runner(find: Function, device: str) -> Function:
    def on_a_runner(config: Any, seconds: Any, **inputs: Any) -> Any:
        merge_size = config.vision_config.spatial_merge_size
        runner = partly(resolve(RUNNER), spatial_merge_size=merge_size, **qwen.TOKEN_IDS)
        return find(runner, **inputs)

    return _positions(on_a_runner)
