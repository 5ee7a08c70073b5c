"""A launch as both devices take it: a checked shape, and arguments in the kernel's own types."""

from __future__ import annotations

import ctypes
import numbers
import struct
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from portproof.adapters.signals import Fault

Dim3 = tuple[int, int, int]
#: The most that any GPU offers a block: an H100's.
MAX_SHARED_BYTES = 227 * 1024
_MAX_GRID: Dim3 = (2**31 - 1, 65535, 65535)
_MAX_BLOCK: Dim3 = (1024, 1024, 64)
_SLOT_BYTES = 8
_INTEGERS = "bBhHiIqQ"


class Pointer(NamedTuple):
    """An array as a kernel gets it."""

    address: int
    #: The whole allocation that it lies in, for an output; the array's own bytes, for an input.
    begin: int
    size: int
    item_size: int
    writable: bool = False
    #: The byte that fills an output which no launch has had yet.
    poison: int | None = None


NULL = Pointer(0, 0, 0, 1)


@dataclass(frozen=True)
class Launch:
    kernel: str
    grid: Dim3
    block: Dim3
    shared_bytes: int
    arguments: Sequence[Any]

    def __post_init__(self) -> None:
        for name, sizes, most in ("grid", self.grid, _MAX_GRID), ("block", self.block, _MAX_BLOCK):
            if min(sizes) < 1 or sizes[0] > most[0] or sizes[1] > most[1] or sizes[2] > most[2]:
                raise self.invalid(f"its {name} is {sizes}, and must lie in (1, 1, 1) to {most}")
        if (threads := self.block[0] * self.block[1] * self.block[2]) > _MAX_BLOCK[0]:
            raise self.invalid(f"its block has {threads} threads, and the most is {_MAX_BLOCK[0]}")
        if not 0 <= self.shared_bytes <= MAX_SHARED_BYTES:
            raise self.invalid(f"it asks for {self.shared_bytes} bytes of shared memory")

    def invalid(self, why: str) -> Fault:
        return Fault(f"{self.kernel} cannot be launched: {why}")

    def pack(self, parameters: Sequence[str]) -> ctypes.Array[ctypes.c_uint64]:
        """The array of pointers that cuLaunchKernel takes, with the values stored behind it.

        Each parameter is given as the letters of the `struct` module that it might have.
        """
        count = len(self.arguments)
        if count != len(parameters):
            raise self.invalid(f"it takes {len(parameters)} arguments, and was given {count}")
        words = (ctypes.c_uint64 * (2 * count))()
        values = ctypes.addressof(words) + count * _SLOT_BYTES
        words[:count] = [values + index * _SLOT_BYTES for index in range(count)]
        for index, (value, letters) in enumerate(zip(self.arguments, parameters, strict=True)):
            if type(value) is Pointer and "P" in letters:
                words[count + index] = value.address
            else:
                self._pack_number(words, (count + index) * _SLOT_BYTES, index, letters)
        return words

    def _pack_number(self, words: Any, offset: int, index: int, letters: str) -> None:
        value = self.arguments[index]
        if isinstance(value, (bool, np.bool_)):
            value, kind = int(value), "?" + _INTEGERS
        elif isinstance(value, (int, np.integer)):
            kind = _INTEGERS
        else:
            kind = "fd" if isinstance(value, numbers.Real) else ""
        fitting = [letter for letter in letters if letter in kind]
        if not fitting:
            given = "an array" if type(value) is Pointer else f"{value!r}"
            raise self.invalid(f"argument {index + 1} is {given}, but must be {_describe(letters)}")
        for letter in fitting:
            try:
                return struct.pack_into(letter, words, offset, value)
            except struct.error:
                continue
        raise OverflowError(
            f"argument {index + 1} of {self.kernel} is {value}, but must be {_describe(letters)}"
        )


class Module(Protocol):
    """A compiled file."""

    def launch(self, launch: Launch) -> None: ...


class Device(Protocol):
    """The GPU or the emulator."""

    def describe(self) -> dict[str, dict[str, str]]:
        """The compiler, as a run records it."""

    def load(self, source: Path) -> Module: ...

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any: ...

    def cast(self, data: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """A flat array of bytes, seen as another array."""

    def fill(self, array: Any, value: int) -> None: ...

    def resident(self, array: Any) -> Any:
        """The array, contiguous and where kernels can reach it. It is copied only if it must be."""

    def synchronize(self) -> None: ...


def dim3(sizes: int | Sequence[int]) -> Dim3:
    given = [sizes] if isinstance(sizes, (int, np.integer)) else list(sizes)
    if not 1 <= len(given) <= 3:
        raise Fault(f"a grid or block has one to three sizes, not {sizes}")
    x, y, z = (*given, 1, 1)[:3]
    return int(x), int(y), int(z)


def no_such_kernel(name: str, source: Path, known: Sequence[str]) -> Fault:
    return Fault(
        f'{source.name} has no extern "C" __global__ function {name}; '
        f"it has {', '.join(known) or 'none'}"
    )


def _describe(letters: str) -> str:
    if len(letters) > 1:
        return f"a value of {struct.calcsize(letters[0])} bytes"
    if letters in ("P", "?", "x"):
        return {"P": "an array or None", "?": "a bool", "x": "a struct"}[letters]
    return f"of type {np.dtype(letters).name}"
