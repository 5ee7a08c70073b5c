"""How SGLang sizes, samples, expands and positions the images and video of the Qwen-VL models."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers import qwen
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.sglang import BACKEND

_PROCESSOR = "sglang.srt.multimodal.processors.qwen_vl"


@BACKEND.entry(
    "qwen_image_grid",
    "resize",
    f"{_PROCESSOR}:smart_resize",
    note="SGLang resizes a video's frames with this, and leaves images to transformers",
)
def _resize(resize: Any, device: str) -> Function:
    return qwen.grid_by(resize)


@BACKEND.entry(
    "qwen_video_frames",
    "default",
    f"{_PROCESSOR}:preprocess_video",
    unsupported=qwen.only_with("frame_multiple", 2),
    timed=False,
    note="the decoder is stood in for, and its frames have a shape and no pixels",
)
def _frames(preprocess: Any, device: str) -> Function:
    import torch

    decoder_class = resolve("sglang.srt.utils.video_decoder:VideoDecoderWrapper")

    def qwen_video_frames(
        total_frames: int, video_fps: float, sample_fps: float, frame_multiple: int, **limits: int
    ) -> Any:
        members = {
            "__len__": lambda self: total_frames,
            "__del__": lambda self: None,
            "avg_fps": video_fps,
            "get_frames_as_tensor": lambda self, at: torch.empty(
                len(at), 336, 448, 3, device="meta"
            ),
        }
        decoder = partly(type("Decoder", (decoder_class,), members))
        _, found = asyncio.run(preprocess(decoder, video_config={"fps": sample_fps, **limits}))
        return found["frames_indices"]

    return qwen_video_frames


@BACKEND.entry(
    "mrope_positions",
    "default",
    "sglang.srt.multimodal.mrope_rope_index:get_rope_index",
    "sglang.srt.layers.rotary_embedding.mrope_rope_index:get_rope_index",
    unsupported=qwen.not_one_request,
    supplies=qwen.MAKES_IDS,
)
def _positions(find: Any, device: str) -> Function:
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
            spatial_merge_size=merge_size,
            model_type=qwen.MODEL_TYPES[video_time],
            tokens_per_second=tokens_per_second,
            input_ids=torch.from_numpy(qwen.input_ids(token_types)),
            second_per_grid_ts=torch.tensor(seconds_per_group) if video_time == "timed" else None,
            **qwen.grid_tensors(image_grids, video_grids),
            **qwen.TOKEN_IDS,
        )
        return positions, offsets.flatten()

    return mrope_positions


def _unwrapped(arguments: Mapping[str, Any]) -> str | None:
    if arguments["wrapper"] is None:
        return "the models that use this function wrap their markers"
    return "it has three kinds of item" if len(set(arguments["pad_ids"])) > 3 else None


@BACKEND.entry(
    "expand_placeholders",
    "default",
    "sglang.srt.multimodal.processors.base_processor:BaseMultimodalProcessor.build_input_ids",
    unsupported=_unwrapped,
    supplies={
        **qwen.NO_WRAPPER,
        "refuses-a-missing-marker": "leaves out the count of markers that its caller makes",
    },
)
def _expand(build: Any, device: str) -> Function:
    import torch

    names = ("IM_TOKEN_ID", "VIDEO_TOKEN_ID", "audio_token_id")
    kinds = [resolve(f"{_PROCESSOR}:Modality")[name] for name in ("IMAGE", "VIDEO", "AUDIO")]

    def expand_placeholders(
        token_ids: list[int], pad_ids: Sequence[int], counts: Sequence[int], wrapper: Any
    ) -> Any:
        pads = list(dict.fromkeys(pad_ids))
        own = [[item for item, id in enumerate(pad_ids) if id == pad] for pad in pads]
        # Without merging, a grid of one side has as many tokens as that side.
        grids = [torch.tensor([[counts[item]] for item in items]) for items in own]
        processor = StandIn(spatial_merge_size=1, **dict(zip_longest(names, pads)))
        ids, offsets, found = build(processor, token_ids, *grids)
        ranges = {
            own[kinds.index(kind)][found[:n].count(kind)]: (first, last + 1)
            for n, (kind, (first, last)) in enumerate(zip(found, offsets, strict=True))
        }
        return ids, [ranges[item] for item in sorted(ranges)]

    return expand_placeholders
