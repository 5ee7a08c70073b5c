"""How vLLM sizes, samples, expands and positions the images and video of the Qwen-VL models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import markers, qwen
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.huggingface.building import upstream
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._multimodal import MODELS, as_loaded, create_processor

_QWEN2 = f"{MODELS}.qwen2_vl:Qwen2VLProcessingInfo._get_vision_info"
_QWEN3 = f"{MODELS}.qwen3_vl:Qwen3VLProcessingInfo"
_VIDEO = "vllm.multimodal.video"


def _estimator(estimate: Any, generation: int) -> Function:
    family = f"Qwen{generation}VL"
    info = create_processor(
        resolve(f"{MODELS}.qwen{generation}_vl:{family}ForConditionalGeneration"),
        upstream(f"{family}Config")(),
        markers.processor(f"{family}Processor"),
    ).info
    vision = info.get_hf_config().vision_config
    processor = upstream("Qwen2VLImageProcessor" if generation == 2 else "Qwen3VLVideoProcessor")()

    def grid(
        height: int,
        width: int,
        patch_size: int,
        merge_size: int,
        min_pixels: int,
        max_pixels: int,
        num_frames: int = 1,
        temporal_patch_size: int = 2,
        per_frame: bool = True,
    ) -> tuple[int, int, int]:
        vision.patch_size, vision.spatial_merge_size = patch_size, merge_size
        vision.temporal_patch_size = temporal_patch_size
        size, tokens = estimate(
            info,
            image_height=height,
            image_width=width,
            num_frames=num_frames,
            image_processor=processor,
            mm_kwargs={"size": {"shortest_edge": min_pixels, "longest_edge": max_pixels}},
        )
        rows, columns = size.height // patch_size, size.width // patch_size
        return tokens * merge_size**2 // (rows * columns), rows, columns

    return grid


@BACKEND.entry("qwen_image_grid", "estimator", _QWEN2)
def _image_grid(estimate: Any, device: str) -> Function:
    grid = _estimator(estimate, 2)
    return lambda **image: grid(**image)[1:]


@BACKEND.entry("qwen_video_grid", "qwen2-vl", _QWEN2, unsupported=qwen.only_with("per_frame", True))
def _qwen2_video_grid(estimate: Any, device: str) -> Function:
    return _estimator(estimate, 2)


@BACKEND.entry(
    "qwen_video_grid",
    "qwen3-vl",
    f"{_QWEN3}._get_vision_info",
    unsupported=qwen.only_with("per_frame", False),
)
def _qwen3_video_grid(estimate: Any, device: str) -> Function:
    return _estimator(estimate, 3)


def _past_the_loader(any_multiple: bool, arguments: Mapping[str, Any]) -> str | None:
    if arguments["max_frames"] > 768 or arguments["sample_fps"] > 30:
        return "the loader takes at most 768 frames, and 30 a second"
    return None if any_multiple else qwen.only_with("frame_multiple", 1)(arguments)


def _frames(sample: Any, device: str) -> Function:
    source, target = (resolve(f"{_VIDEO}:Video{end}Metadata") for end in ("Source", "Target"))

    def qwen_video_frames(
        total_frames: int, video_fps: float, sample_fps: float, frame_multiple: int, **limits: int
    ) -> Any:
        seconds = total_frames / video_fps
        return sample(
            source(total_frames_num=total_frames, original_fps=video_fps, duration=seconds),
            target(num_frames=-1, fps=sample_fps, max_duration=seconds),
            temporal_patch_size=frame_multiple,
            **limits,
        )

    return qwen_video_frames


for _generation in (2, 3):
    BACKEND.entry(
        "qwen_video_frames",
        f"qwen{_generation}-vl",
        f"{_VIDEO}:Qwen{_generation}VLVideoBackend.compute_frames_index_to_sample",
        unsupported=partial(_past_the_loader, _generation == 2),
    )(_frames)


@BACKEND.entry("qwen_video_times", "default", f"{_QWEN3}._calculate_timestamps")
def _times(calculate: Any, device: str) -> Function:
    return lambda frame_indices, video_fps, temporal_patch_size: calculate(
        None, frame_indices, video_fps, temporal_patch_size
    )


def _features(
    types: Any, grids: Mapping[str, Any], seconds_per_group: Sequence[float], split: bool
) -> list[Any]:
    """The request's items. Those of Qwen3-VL's videos begin at the marker before the first run."""
    import torch

    features = []
    for number, kind in enumerate(("image", "video"), 1):
        starts, run = np.flatnonzero(np.diff((types == number).astype(int), prepend=0) > 0), 0
        name, in_runs = f"{kind}_grid_thw", split and kind == "video"
        for index, grid in enumerate(() if grids[name] is None else grids[name]):
            data = {name: StandIn(data=grid)}
            if kind == "video" and seconds_per_group:
                data["second_per_grid_ts"] = StandIn(data=torch.tensor(seconds_per_group[index]))
            place = StandIn(offset=int(starts[run]) - in_runs)
            features.append(StandIn(modality=kind, data=data, mm_position=place))
            run += int(grid[0]) if in_runs else 1
    return features


def _bind_positions(own_time: str, prefix: str) -> None:
    model_type = qwen.MODEL_TYPES[own_time]
    model_class = f"{MODELS}.{model_type}:{prefix}ForConditionalGeneration"

    @BACKEND.entry(
        "mrope_positions",
        model_type.replace("2_5", "2.5").replace("_", "-"),
        f"{model_class}.get_mrope_input_positions",
        unsupported=lambda case: qwen.not_one_request(case) or qwen.timed_otherwise(own_time, case),
        supplies={
            **qwen.MAKES_IDS,
            "refuses-*": "says where each item lies, which vLLM's processor has checked",
        },
    )
    def load(find: Any, device: str) -> Function:
        owner = resolve(model_class)

        def mrope_positions(
            token_types: Any,
            image_grids: Sequence[Sequence[int]],
            video_grids: Sequence[Sequence[int]],
            merge_size: int,
            video_time: str,
            seconds_per_group: Sequence[float],
            tokens_per_second: int,
        ) -> Any:
            grids = qwen.grid_tensors(image_grids, video_grids)
            seconds = seconds_per_group if own_time == "timed" else ()
            positions, offset = find(
                partly(owner, config=qwen.config(merge_size, own_time, tokens_per_second)),
                qwen.input_ids(token_types)[0].tolist(),
                _features(token_types[0], grids, seconds, own_time == "split"),
            )
            return positions[:, None], [offset]

        return mrope_positions


_bind_positions("counted", "Qwen2VL")
_bind_positions("timed", "Qwen2_5_VL")
_bind_positions("split", "Qwen3VL")


@BACKEND.entry(
    "expand_placeholders",
    "qwen2.5-vl",
    f"{MODELS}.qwen2_5_vl:Qwen2_5_VLMultiModalProcessor",
    unsupported=markers.other_kinds,
    cap=markers.too_varied,
    supplies=markers.SPELLS,
    limit=60,
    timed=False,
)
def _expand(_: Any, device: str) -> Function:
    vision = {"patch_size": markers.PATCH, "spatial_merge_size": markers.MERGE}
    processor = create_processor(
        resolve(f"{MODELS}.qwen2_5_vl:Qwen2_5_VLForConditionalGeneration"),
        upstream("Qwen2_5_VLConfig")(vision_config=vision),
        markers.processor("Qwen2_5_VLProcessor"),
    )

    def expand_placeholders(wrapper: Any, **prompt: Any) -> Any:
        request = markers.Request(**prompt)
        media = {
            kind: list(map(as_loaded, items)) if kind == "video" else items
            for kind, items in request.media.items()
        }
        made = processor(request.text, processor.info.parse_mm_data(media))
        ranges = {
            kind: [(place.offset, place.offset + place.length) for place in places]
            for kind, places in made["mm_placeholders"].items()
        }
        return request.answer(made["prompt_token_ids"], ranges)

    return expand_placeholders
