"""The clauses of `image_values`, which runs only with `--model`."""

from typing import Any

from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.values import values_op


def image_values(path: str) -> Any:
    """The encoder's input for one picture file, laid out as transformers' `pixel_values` are.

    The right values are those of the Hugging Face processor in `model.checkpoint`, on the picture
    as Pillow decodes it, turned as its EXIF says and converted to RGB. Axes may be merged, and
    those of length 1 left out.

    In grey levels of 255, a value may be off by 5 and the mean by 0.6. For a JPEG these are 10 and
    1.6, and for a picture of one colour 0.1. Each is 0.75 more where the processor itself works in
    bfloat16. A transparent picture may lose its alpha channel, or be put on white.
    """
    raise NotImplementedError


op = values_op(Checkpoint(), "image", image_values)
