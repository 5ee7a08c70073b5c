"""The emulator as a device: NumPy's memory, and launches into the library that g++ built."""

from __future__ import annotations

import ctypes
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.cuda import _elf
from portproof.adapters.cuda._launch import Launch, Pointer, no_such_kernel
from portproof.adapters.cuda.emulator import build
from portproof.adapters.protocol.wire import bfloat16
from portproof.adapters.signals import CannotCheck, Fault, ran_on

_INPUT, _OUTPUT, _SHARED, _GUARD = range(4)
#: What cudaMalloc promises.
_ALIGNMENT = 256


# These two mirror runtime/state.h.
class _Buffer(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("begin", ctypes.c_int64),
        ("size", ctypes.c_uint64),
        ("kind", ctypes.c_int32),
        ("item_size", ctypes.c_int32),
        ("poison", ctypes.c_int32),
    )


class _Launch(ctypes.Structure):
    _fields_ = (
        ("kernel", ctypes.c_void_p),
        ("parameters", ctypes.c_void_p),
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("buffers", ctypes.POINTER(_Buffer)),
        ("buffer_count", ctypes.c_int32),
        ("finding_at", ctypes.c_uint64),
        ("finding", ctypes.c_char * 512),
    )


class Emulator:
    def describe(self) -> dict[str, dict[str, str]]:
        path, version = build.compiler()
        return {"g++": {"version": version, "location": path}}

    def load(self, source: Path) -> Library:
        return Library(source)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        size = math.prod(shape) * (2 if dtype == "bfloat16" else np.dtype(dtype).itemsize)
        data = np.empty(size + _ALIGNMENT, np.uint8)
        return self.cast(data[-data.ctypes.data % _ALIGNMENT :][:size], shape, dtype)

    def cast(self, data: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return (bfloat16(data) if dtype == "bfloat16" else data.view(dtype)).reshape(shape)

    def fill(self, array: Any, value: int) -> None:
        array.fill(value)

    def resident(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            return np.ascontiguousarray(array)
        return array.cpu().contiguous()

    def synchronize(self) -> None:
        """Launches have ended by the time that they return."""


class Library:
    """A file's kernels, loaded."""

    def __init__(self, source: Path) -> None:
        self._source = source
        self._path, declared = build.build(source)
        try:
            self._library = ctypes.CDLL(str(self._path))
        except OSError as error:
            raise CannotCheck(f"{source.name} was built, but does not load: {error}") from error
        symbols = _elf.symbols(self._path.read_bytes())
        unmangled = {symbol.name for symbol in symbols}
        self._names = {name: declared[name].parameters for name in declared if name in unmangled}
        shared = [symbol for symbol in symbols if symbol.thread_local]
        base = next(symbol.value for symbol in shared if symbol.name == build.DYNAMIC_SHARED)
        self._shared = [_shared_buffer(symbol, base) for symbol in shared if symbol.size]

    def signature(self, kernel: str) -> str:
        """Each parameter's letter in the `struct` module."""
        if kernel not in self._names:
            raise no_such_kernel(kernel, self._source, sorted(self._names))
        function = self._library[f"portproof_signature_{kernel}"]
        function.restype = ctypes.c_char_p
        return str(function().decode())

    def launch(self, launch: Launch) -> None:
        signature = self.signature(launch.kernel)
        if "x" in signature:
            raise CannotCheck(f"{launch.kernel} takes a struct by value, which cannot be passed")
        words = launch.pack(signature)
        if math.prod(launch.block) > (
            most := self._library[f"portproof_threads_{launch.kernel}"]()
        ):
            raise launch.invalid(f"its __launch_bounds__ allow {most} threads, not {launch.block}")
        buffers = [*self._buffers(launch, len(signature)), *self._shared]
        if launch.shared_bytes:
            buffers.append(_Buffer(b"dynamic shared memory", 0, launch.shared_bytes, _SHARED, 1))
        entry = ctypes.cast(self._library[f"portproof_run_{launch.kernel}"], ctypes.c_void_p)
        table = (_Buffer * len(buffers))(*buffers)
        request = _Launch(
            entry, ctypes.addressof(words), launch.grid, launch.block, table, len(table)
        )
        ran_on("emulated")
        if self._library.portproof_launch(ctypes.byref(request)):
            line = build.source_line(self._path, request.finding_at)
            finding = request.finding.decode(errors="replace")
            raise Fault(f"{launch.kernel}: {finding}" + (f" ({line})" if line else ""))

    def _buffers(self, launch: Launch, count: int) -> list[_Buffer]:

        names = self._names[launch.kernel]
        if len(names) != count:
            names = [f"argument {index + 1}" for index in range(count)]
        return [
            _Buffer(
                name.encode(),
                pointer.begin,
                pointer.size,
                _OUTPUT if pointer.writable else _INPUT,
                pointer.item_size,
                -1 if pointer.poison is None else pointer.poison,
            )
            for name, pointer in zip(names, launch.arguments, strict=True)
            if type(pointer) is Pointer and pointer.address
        ]


def _shared_buffer(symbol: _elf.Symbol, base: int) -> _Buffer:
    kind = _GUARD if symbol.name.startswith(("_ZGV", "__tls_guard")) else _SHARED
    name = f"__shared__ {_variable(symbol.name)}".encode()
    return _Buffer(name, symbol.value - base, symbol.size, kind, 1)


def _variable(symbol: str) -> str:
    """The name of a variable, which ends its mangled symbol: `_ZZ...E4tile` is `tile`."""
    for found in reversed(list(re.finditer(r"(?=[EL](\d+)(\w+))", symbol))):
        length, rest = int(found[1]), found[2]
        if len(rest) >= length and re.fullmatch(r"(_+\d+_?|E)?", rest[length:]):
            return rest[:length]
    return symbol
