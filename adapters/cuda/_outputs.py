"""The memory that a call's kernels write: how it is laid out, and what is checked afterwards."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from portproof.adapters.cuda._launch import Device, Pointer
from portproof.adapters.signals import Fault

#: A multiple of 512, so that a guarded output is aligned as any allocation is.
GUARD_BYTES = 1024
#: What cudaMalloc promises.
ALIGNMENT = 256
#: As a float of any width this is NaN. The other is far from every id, count and bool.
_FLOAT_POISON, _INTEGER_POISON = 0xFF, 0xA5
_GUARD = 0xC3

Sizes = int | Sequence[int]


@dataclass(frozen=True, slots=True)
class Output:
    """Stands for an array of `Call.outputs` in a launch, until `Call.result` gives the array."""

    index: int
    shape: tuple[int, ...]
    dtype: str
    size: int
    #: Where it lies when all are in one allocation.
    offset: int
    #: For a flag: what it means when it is set.
    refusal: str | None


@functools.lru_cache(maxsize=1024)
def plan(wanted: tuple[tuple[Sizes, Any] | str, ...]) -> tuple[tuple[Output, ...], int]:
    """The outputs, and the bytes that they take together."""
    outputs: list[Output] = []
    end = 0
    for one in wanted:
        sizes, dtype, refusal = (1, "int32", one) if isinstance(one, str) else (*one, None)
        shape, (name, item_size) = _shape(sizes), _dtype(dtype)
        size, offset = math.prod(shape) * item_size, end + -end % ALIGNMENT
        outputs.append(Output(len(outputs), shape, name, size, offset, refusal))
        end = offset + size
    return tuple(outputs), end


class Allocation:
    """An output in memory of its own. With `guards`, it is poisoned and lies between two bands."""

    def __init__(self, device: Device, sizes: Sizes, dtype: Any, *, guards: bool) -> None:
        shape, (name, item_size) = _shape(sizes), _dtype(dtype)
        size = math.prod(shape) * item_size
        self._guarded = poison = None
        if guards:
            poison = _FLOAT_POISON if "float" in name else _INTEGER_POISON
            self._guarded = device.empty((size + 2 * GUARD_BYTES,), "uint8")
            inside = self._guarded[GUARD_BYTES:-GUARD_BYTES]
            device.fill(self._guarded, _GUARD)
            device.fill(inside, poison)
            self.array = device.cast(inside, shape, name)
        else:
            self.array = device.empty(shape, name)
        at = address(self.array)
        self.pointer = Pointer(at, at, size, item_size, writable=True, poison=poison)

    def check_guards(self, number: int) -> None:
        if self._guarded is not None:
            bands = self._guarded[:GUARD_BYTES], self._guarded[-GUARD_BYTES:]
            for side, band in zip(("before", "past"), bands, strict=True):
                if (band != _GUARD).any():
                    raise Fault(f"a kernel wrote out of bounds, {side} {self._name(number)}")

    def check_bools(self, number: int) -> None:
        """A poisoned bool would pass for True, where any other poison shows in the answer."""
        if self._guarded is None or _dtype(self.array.dtype)[0] != "bool":
            return
        if (self._guarded[GUARD_BYTES:-GUARD_BYTES] == _INTEGER_POISON).any():
            raise Fault(f"no kernel wrote part of {self._name(number)}")

    def _name(self, number: int) -> str:
        return f"output {number} ({_dtype(self.array.dtype)[0]}{list(self.array.shape)})"


def address(array: Any) -> int:
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data_ptr())


def _shape(sizes: Sizes) -> tuple[int, ...]:
    return (int(sizes),) if isinstance(sizes, (int, np.integer)) else tuple(map(int, sizes))


@functools.cache
def _dtype(dtype: Any) -> tuple[str, int]:
    """The name that NumPy and torch share, and the size of an element."""
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return name, 2
    known = np.dtype(dtype if isinstance(dtype, type) else name)
    return known.name, known.itemsize
