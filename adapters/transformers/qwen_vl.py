"""The steps of the Qwen-VL processors, and their models' positions."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import markers, qwen
from portproof.adapters.helpers.blanks import picture
from portproof.adapters.helpers.stand_in import partly
from portproof.adapters.huggingface.building import version
from portproof.adapters.signals import NotOffered
from portproof.adapters.transformers import BACKEND

_MODELS = "transformers.models"
_IMAGES = f"{_MODELS}.qwen2_vl.image_processing_qwen2_vl"
_QWEN2_VIDEOS = f"{_MODELS}.qwen2_vl.video_processing_qwen2_vl:Qwen2VLVideoProcessor"
_QWEN3_VIDEOS = f"{_MODELS}.qwen3_vl.video_processing_qwen3_vl:Qwen3VLVideoProcessor"
#: The releases that lack each model.
_BEFORE = {"qwen2_vl": "<4.45", "qwen2_5_vl": "<4.49", "qwen3_vl": "<4.57"}
_PIXELS_AS_THEY_ARE = {"resample": 0, "do_rescale": False, "do_normalize": False}
_MOST_PIXELS = 2_100_000


@BACKEND.entry("qwen_image_grid", "resize", f"{_IMAGES}:smart_resize", absent=_BEFORE["qwen2_vl"])
def _resize(resize: Any, device: str) -> Function:
    return qwen.grid_by(resize)


def _too_large(arguments: Mapping[str, Any]) -> str | None:
    if max(arguments["height"] * arguments["width"], arguments["min_pixels"]) > _MOST_PIXELS:
        return f"this entry processes real images, so it is given {_MOST_PIXELS:,} pixels at most"
    return None


@BACKEND.entry(
    "qwen_image_grid",
    "processor",
    f"{_IMAGES}:Qwen2VLImageProcessor",
    absent=_BEFORE["qwen2_vl"],
    cap=_too_large,
    limit=60,
)
def _image_grid(processor: Any, device: str) -> Function:
    def qwen_image_grid(height: int, width: int, **settings: int) -> Any:
        made = processor(**settings, **_PIXELS_AS_THEY_ARE)([picture(height, width)])
        return made["image_grid_thw"][0][1:]

    return qwen_image_grid


def _video_grid(processor: Any, device: str) -> Function:
    import torch

    limits_win_over_size = version().startswith("4.")

    def qwen_video_grid(
        num_frames: int,
        height: int,
        width: int,
        min_pixels: int,
        max_pixels: int,
        per_frame: bool,
        **sizes: int,
    ) -> Any:
        size = {"shortest_edge": min_pixels, "longest_edge": max_pixels}
        if limits_win_over_size and per_frame:
            sizes.update(min_pixels=min_pixels, max_pixels=max_pixels)
        video = torch.empty((num_frames, 3, height, width), device="meta")
        process = processor(size=size, do_sample_frames=False, **sizes, **_PIXELS_AS_THEY_ARE)
        return process([video], input_data_format="channels_first")["video_grid_thw"][0]

    return qwen_video_grid


for _name, _symbol, _absent in (
    ("qwen2-vl", _QWEN2_VIDEOS, "<4.53"),
    ("qwen3-vl", _QWEN3_VIDEOS, _BEFORE["qwen3_vl"]),
):
    BACKEND.entry(
        "qwen_video_grid",
        _name,
        _symbol,
        absent=_absent,
        unsupported=qwen.only_with("per_frame", _name == "qwen2-vl"),
        limit=300,
        timed=False,
        note="the frames are tensors with a shape and no pixels",
    )(_video_grid)


def _sampler(name: str) -> Function:
    processor, describe = resolve(name), resolve("transformers.video_utils:VideoMetadata")

    def qwen_video_frames(
        total_frames: int, video_fps: float, sample_fps: float, frame_multiple: int, **limits: int
    ) -> Any:
        video = describe(total_num_frames=total_frames, fps=video_fps)
        sampler = processor(temporal_patch_size=frame_multiple, **limits)
        return sampler.sample_frames(metadata=video, fps=sample_fps)

    return qwen_video_frames


@BACKEND.entry("qwen_video_frames", "qwen2-vl", f"{_QWEN2_VIDEOS}.sample_frames", absent="<4.57")
def _qwen2_frames(sample: Any, device: str) -> Function:
    if "video" in inspect.signature(sample).parameters:
        raise NotOffered("in this release its sampler gives the frames, and not their indices")
    return _sampler(_QWEN2_VIDEOS)


@BACKEND.entry(
    "qwen_video_frames",
    "qwen3-vl",
    f"{_QWEN3_VIDEOS}.sample_frames",
    absent=_BEFORE["qwen3_vl"],
    unsupported=qwen.only_with("frame_multiple", 1),
)
def _qwen3_frames(_: Any, device: str) -> Function:
    return _sampler(_QWEN3_VIDEOS)


@BACKEND.entry(
    "qwen_video_times",
    "default",
    f"{_MODELS}.qwen3_vl.processing_qwen3_vl:Qwen3VLProcessor._calculate_timestamps",
    supplies={
        "leaves-inputs-unchanged": "passes the indices as an array, as the sampler gives them"
    },
    absent=_BEFORE["qwen3_vl"],
)
def _times(calculate: Any, device: str) -> Function:
    return lambda frame_indices, video_fps, temporal_patch_size: calculate(
        None, np.array(frame_indices), video_fps, temporal_patch_size
    )


def _bind_positions(own_time: str, prefix: str) -> None:
    model_type = qwen.MODEL_TYPES[own_time]
    module = f"{_MODELS}.{model_type}.modeling_{model_type}"

    @BACKEND.entry(
        "mrope_positions",
        model_type.replace("2_5", "2.5").replace("_", "-"),
        f"{module}:{prefix}Model.get_rope_index",
        f"{module}:{prefix}ForConditionalGeneration.get_rope_index",
        absent=_BEFORE[model_type],
        unsupported=partial(qwen.timed_otherwise, own_time),
        supplies=qwen.MAKES_IDS,
    )
    def load(find: Any, device: str) -> Function:
        import torch

        owner = resolve(f"{module}:{find.__qualname__.partition('.')[0]}")
        taken = inspect.signature(find).parameters

        def mrope_positions(
            token_types: Any,
            image_grids: Sequence[Sequence[int]],
            video_grids: Sequence[Sequence[int]],
            merge_size: int,
            video_time: str,
            seconds_per_group: Sequence[float],
            tokens_per_second: int,
        ) -> Any:
            types = torch.tensor(np.array(token_types), device=device)
            arguments = {
                "input_ids": torch.tensor(qwen.input_ids(token_types), device=device),
                "mm_token_type_ids": types.clamp(min=0),
                "attention_mask": (types >= 0).long(),
                "second_per_grid_ts": torch.tensor(seconds_per_group) if video_grids else None,
                **qwen.grid_tensors(image_grids, video_grids, device),
            }
            model = partly(owner, config=qwen.config(merge_size, own_time, tokens_per_second))
            positions, offsets = find(model, **{k: v for k, v in arguments.items() if k in taken})
            return positions, offsets.flatten()

        return mrope_positions


_bind_positions("counted", "Qwen2VL")
_bind_positions("timed", "Qwen2_5_VL")
_bind_positions("split", "Qwen3VL")


@BACKEND.entry(
    "expand_placeholders",
    "qwen2-vl",
    f"{_MODELS}.qwen2_vl.processing_qwen2_vl:Qwen2VLProcessor.get_text_with_replacements",
    absent="<5.10",
    unsupported=markers.other_kinds,
    cap=markers.too_varied,
    supplies=markers.SPELLS | qwen.NO_WRAPPER,
    timed=False,
)
def _expand(_: Any, device: str) -> Function:
    processor = markers.processor("Qwen2VLProcessor")

    def expand_placeholders(wrapper: Any, **prompt: Any) -> Any:
        request = markers.Request(**prompt)
        media = {f"{kind}s": items for kind, items in request.media.items()}
        made = processor(text=[request.text], **media, return_text_replacement_offsets=True)
        ranges: dict[str, list[Any]] = {}
        # The offsets count characters, of which each token has one.
        for found in made["text_replacement_offsets"][0]:
            ranges.setdefault(found["type"], []).append(found["new_span"])
        return request.answer(made["input_ids"][0], ranges)

    return expand_placeholders
