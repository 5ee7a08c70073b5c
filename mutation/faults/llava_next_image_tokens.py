"""Faults in `llava_next_image_tokens`."""

from mutation.faults._anyres import any_resolution
from mutation.faults._kinds import Fault, cached
from portproof.reference.llava_next_image_tokens import TILING
from portproof.reference.llava_next_image_tokens import llava_next_image_tokens as right

FAULTS: dict[str, Fault] = {
    **any_resolution(right, TILING, lambda rows, columns: (rows, columns)),
    "sides-swapped": lambda height, width: right(width, height),
    "cached-by-area": cached(right, lambda c: c.height * c.width),
}
