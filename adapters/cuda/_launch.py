"""What the GPU and the emulator have in common: a launch's checked shape, and their interfaces."""

from __future__ import annotations

import ctypes
import functools
import struct
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from portproof.adapters.cuda._probe import Place, Signature, Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import Fault

Dim3 = tuple[int, int, int]
#: A grid's three sizes, a block's, and the bytes of dynamic shared memory.
Shape = tuple[int, ...]
#: The most that any GPU offers a block: an H100's.
MAX_SHARED_BYTES = 227 * 1024
_MAX_GRID: Dim3 = (2**31 - 1, 65535, 65535)
_MAX_BLOCK: Dim3 = (1024, 1024, 64)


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


class Function(Protocol):
    """A kernel or a host function, ready to run.

    `arguments` is the address of an array of pointers to the values. Only the emulator is told
    of the `arrays` among them.
    """

    signature: Signature

    def launch(self, shape: Shape, arguments: int, arrays: Mapping[Place, Pointer]) -> None: ...

    def call(self, arguments: int, arrays: Mapping[Place, Pointer], ending: Ending) -> None: ...


class Build(Protocol):
    """A compiled file."""

    @property
    def functions(self) -> Mapping[str, Function]:
        """Its `extern "C"` kernels, or else the one function that it was built for."""


class Device(Protocol):
    """One GPU, or the emulator."""

    #: What `Tensor.get_device` gives for its memory. None for the emulator.
    ordinal: int | None

    def describe(self) -> dict[str, dict[str, str]]:
        """The compiler, as a run records it."""

    def load(self, source: Source, wanted: Wanted | None = None) -> Build: ...

    def stream(self) -> int: ...

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any: ...

    def cast(self, data: Any, shape: tuple[int, ...], dtype: str) -> Any:
        """A flat array of bytes, seen as another array."""

    def fill(self, array: Any, value: int) -> None: ...

    def resident(self, array: Any) -> Any:
        """The array, contiguous and where kernels can reach it. It is copied only if it must be."""

    def synchronize(self) -> None: ...


class Ending(ctypes.Structure):
    """How a host function ended. It mirrors entry.h."""

    _fields_ = (("result", ctypes.c_uint8 * 8), ("refusal", ctypes.c_char * 512))

    def value(self, name: str, signature: Signature) -> Any:
        if self.refusal:
            raise ValueError(f"{name} {self.refusal.decode(errors='replace')}")
        letter = signature.result.letters
        return None if letter in "vxP" else struct.unpack_from(letter, bytes(self.result))[0]


def checked_shape(kernel: str, grid: Any, block: Any, shared_bytes: int) -> Shape:
    try:
        return _remembered_shape(kernel, grid, block, shared_bytes)
    except TypeError:  # A list cannot be a key.
        return _shape(kernel, grid, block, shared_bytes)


def _shape(kernel: str, grid: Any, block: Any, shared_bytes: int) -> Shape:
    grid, block = _dim3(grid), _dim3(block)
    for name, sizes, most in ("grid", grid, _MAX_GRID), ("block", block, _MAX_BLOCK):
        if min(sizes) < 1 or any(size > limit for size, limit in zip(sizes, most, strict=True)):
            raise invalid(kernel, f"its {name} is {sizes}, and must lie in (1, 1, 1) to {most}")
    if (threads := block[0] * block[1] * block[2]) > _MAX_BLOCK[0]:
        raise invalid(kernel, f"its block has {threads} threads, and the most is {_MAX_BLOCK[0]}")
    if not 0 <= shared_bytes <= MAX_SHARED_BYTES:
        raise invalid(kernel, f"it asks for {shared_bytes} bytes of shared memory")
    return (*grid, *block, int(shared_bytes))


_remembered_shape = functools.lru_cache(maxsize=1024)(_shape)


def _dim3(sizes: int | Sequence[int]) -> Dim3:
    given = [sizes] if isinstance(sizes, (int, np.integer)) else list(sizes)
    if not 1 <= len(given) <= 3:
        raise Fault(f"a grid or block has one to three sizes, not {sizes}")
    x, y, z = (*given, 1, 1)[:3]
    return int(x), int(y), int(z)


def invalid(name: str, why: str) -> Fault:
    return Fault(f"{name} cannot be launched: {why}")


def library_bytes(library: ctypes.CDLL, symbol: str, size: int) -> bytes:
    return bytes((ctypes.c_char * size).in_dll(library, symbol))
