"""The clauses of `video_values`, which runs only with `--model`."""

from typing import Any

from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.values import values_op


def video_values(path: str) -> Any:
    """The encoder's input for one video file, laid out as transformers' `pixel_values_videos` are.

    The right values are those of the Hugging Face processor in `model.checkpoint`, on the frames as
    PyAV decodes them. Files are H.264 in MP4, of at most 32 frames. Axes may be merged, and those
    of length 1 left out.

    In grey levels of 255, a value may be off by 10 and the mean by 1.6. Frames may be sampled as
    the processor's settings say, or at 2 fps by any rule of `qwen_video_frames`, or all be kept.
    """
    raise NotImplementedError


op = values_op(Checkpoint(), "video", video_values)
