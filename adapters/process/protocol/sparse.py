"""Arrays of many gigabytes that cost no memory: zeros, but for one small block at the far end.

A page that is never written takes no room, and only the shape and the block cross the pipe.
"""

from __future__ import annotations

import math
import mmap
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

#: Without it, Linux refuses a mapping larger than its memory. Python names it only from 3.13.
_NO_RESERVE = 0x4000 if sys.platform == "linux" else 0
#: The memory that a call on such arrays may take: less than one byte for each of 2^31 elements.
ALLOWANCE = 3 * 2**29


class Sparse(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    """An array that knows its recipe. A view or a copy of it has no `block`."""

    block: NDArray[Any] | None = None


def sparse(shape: Sequence[int], block: NDArray[Any]) -> Sparse:
    """Zeros of this shape, with `block` at the end of every axis.

    2^31 more zeros lie before a large array. An offset that wraps round to a negative one then
    reads a wrong value, where it would otherwise crash or not by chance.
    """
    size = math.prod(shape)
    before = 2**31 if size > 2**31 else 0
    flags = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | _NO_RESERVE
    pages = mmap.mmap(-1, (before + size) * block.itemsize, flags)
    array = np.frombuffer(pages, np.uint8).view(block.dtype)[before:].reshape(shape).view(Sparse)
    array[far_end(block)] = block
    array.block = block
    return array


def far_end(block: NDArray[Any]) -> tuple[slice, ...]:
    """The index of a block in its sparse array."""
    return tuple(slice(-length, None) for length in block.shape)


def block_of(array: Any) -> NDArray[Any] | None:
    """The block of a sparse array, and None for any other."""
    return array.block if isinstance(array, Sparse) else None
