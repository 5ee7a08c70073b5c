"""The emulator as a device: NumPy's memory, and launches into the library that g++ built."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import math
import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from portproof.adapters.cuda import _elf, _probe, _undefined
from portproof.adapters.cuda._launch import Ending, Pointer, Shape, library_bytes
from portproof.adapters.cuda._outputs import ALIGNMENT
from portproof.adapters.cuda._probe import Place, Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator import build
from portproof.adapters.cuda.emulator.source import Function
from portproof.adapters.process.protocol.wire import bfloat16
from portproof.adapters.signals import CannotCheck, Fault, Race, in_the_way, raced, ran_on

_INPUT, _OUTPUT, _SHARED, _GUARD = range(4)
_FINISHED, _FAULT, _LACKING, _UNDEFINED = range(4)
#: Any but the default stream's, which is null.
_STREAM = 0x100


class Recorded(NamedTuple):
    """One launch. Its counts are those of `Traffic` in runtime/state.h."""

    kernel: str
    shape: Shape
    bytes_read: int
    bytes_written: int
    global_chain: int
    shared_chain: int


_recorders: list[list[Recorded]] = []


@contextlib.contextmanager
def recording() -> Iterator[list[Recorded]]:
    """A list that gains each `Call.launch` made meanwhile."""
    _recorders.append([])
    try:
        yield _recorders[-1]
    finally:
        _recorders.pop()


# These four mirror runtime/state.h.
class _Buffer(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("begin", ctypes.c_int64),
        ("size", ctypes.c_uint64),
        ("kind", ctypes.c_int32),
        ("item_size", ctypes.c_int32),
        ("poison", ctypes.c_int32),
    )


class _Traffic(ctypes.Structure):
    _fields_ = tuple((name, ctypes.c_uint64) for name in Recorded._fields[2:])


class _Finding(ctypes.Structure):
    _fields_ = (("at", ctypes.c_uint64), ("text", ctypes.c_char * 512))


class _Launch(ctypes.Structure):
    _fields_ = (
        ("kernel", ctypes.c_void_p),
        ("parameters", ctypes.c_void_p),
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("buffers", ctypes.POINTER(_Buffer)),
        ("buffer_count", ctypes.c_int32),
        ("ending", _Finding),
        ("race", _Finding),
        ("idle_race", _Finding),
        ("shared_bytes", ctypes.c_uint64),
        ("launched", ctypes.c_char_p),
        ("traffic", _Traffic),
    )


class Emulator:
    ordinal: int | None = None

    def describe(self) -> dict[str, dict[str, str]]:
        path, version = build.compiler()
        return {"g++": {"version": version, "location": path}}

    def load(self, source: Source, wanted: Wanted | None = None) -> Library:
        return Library(source, wanted)

    def stream(self) -> int:
        return _STREAM

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        size = math.prod(shape) * (2 if dtype == "bfloat16" else np.dtype(dtype).itemsize)
        data = np.empty(size + ALIGNMENT, np.uint8)
        return self.cast(data[-data.ctypes.data % ALIGNMENT :][:size], shape, dtype)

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
    """A file, built and loaded."""

    def __init__(self, source: Source, wanted: Wanted | None = None) -> None:
        self.path, declared = build.build(source, wanted)
        try:
            self.loaded = ctypes.CDLL(str(self.path))
        except OSError as error:
            raise CannotCheck(f"{source.path.name} was built, but does not load: {error}") from None
        self._file = source.path.name
        self._line = functools.cache(functools.partial(build.source_line, self.path))
        self.run(self.loaded.portproof_initialise, _Launch(), "an initialiser")
        shared = [symbol for symbol in _elf.symbols(self.path.read_bytes()) if symbol.thread_local]
        base = next(symbol.value for symbol in shared if symbol.name == build.DYNAMIC_SHARED)
        self.shared = [_shared_buffer(symbol, base) for symbol in shared if symbol.size]
        self.functions = {
            one.name: _Function(self, Wanted(one.name), one.name, one.parameters)
            for one in declared
            if one.is_kernel and one.unmangled and not wanted
        }
        if wanted:
            self.functions[wanted.name] = _Function(self, wanted, "", _declared(wanted, declared))

    def run(self, function: Any, request: _Launch, name: str) -> None:
        """Call one of the runtime's entry points, and raise or signal what it found."""
        status = function(ctypes.byref(request))
        race, idle = self._text(request.race), self._text(request.idle_race)
        if status == _LACKING:
            raise in_the_way(build.lacks(self._file, self._text(request.ending)))
        if status == _UNDEFINED:
            raise in_the_way(_undefined.reached(self._file, self._text(request.ending)))
        if status == _FAULT:
            earlier = f". Before that: {race}" if race else ""
            raise Fault(f"{name}: {self._text(request.ending)}{earlier}")
        if text := race or idle:
            at = (request.race if race else request.idle_race).at
            raced(Race(f"{name}: {text}", self._line(at) or hex(at), harmless=not race))

    def _text(self, finding: _Finding) -> str:
        line = self._line(finding.at)
        return str(finding.text.decode(errors="replace")) + (f" ({line})" if line else "")


class _Function:
    def __init__(self, library: Library, wanted: Wanted, tag: str, names: list[str]) -> None:
        self._library, self._name = library, wanted.name
        self.entry = ctypes.cast(library.loaded[f"portproof_run_{tag}"], ctypes.c_void_p)
        read = functools.partial(library_bytes, library.loaded)
        self.signature = _probe.signature(wanted, read, tag)
        count = len(self.signature.parameters)
        self._names = names if len(names) == count else [f"argument {i + 1}" for i in range(count)]

    def launch(self, shape: Shape, arguments: int, arrays: Mapping[Place, Pointer]) -> None:
        request = _Launch(self.entry, arguments, shape[:3], shape[3:6], shared_bytes=shape[6])
        self._run(self._library.loaded.portproof_launch, request, arrays)
        for launches in _recorders:
            counts = (getattr(request.traffic, name) for name in Recorded._fields[2:])
            launches.append(Recorded(self._name, shape, *counts))

    def call(self, arguments: int, arrays: Mapping[Place, Pointer], ending: Ending) -> None:
        both = (ctypes.c_void_p * 2)(arguments, ctypes.addressof(ending))
        request = _Launch(self.entry, ctypes.addressof(both))
        self._run(self._library.loaded.portproof_host, request, arrays)

    def _run(self, run: Any, request: _Launch, arrays: Mapping[Place, Pointer]) -> None:
        buffers = [self._buffer(place, array) for place, array in arrays.items() if array.address]
        buffers += self._library.shared
        request.buffers, request.buffer_count = (_Buffer * len(buffers))(*buffers), len(buffers)
        ran_on("emulated")
        self._library.run(run, request, self._name)

    def _buffer(self, place: Place, array: Pointer) -> _Buffer:
        return _Buffer(
            ".".join(filter(None, (self._names[place.argument], place.path))).encode(),
            array.begin,
            array.size,
            _OUTPUT if array.writable else _INPUT,
            array.item_size,
            -1 if array.poison is None else array.poison,
        )


def _declared(wanted: Wanted, declared: list[Function]) -> list[str]:
    """The names of its parameters. To g++ a kernel is a function like any other; here it is not."""
    name = re.sub(r"<.*>", "", wanted.name).rpartition(":")[2].strip()
    namesakes = [one for one in declared if one.name == name]
    fitting = [one for one in namesakes if one.is_kernel != wanted.on_host]
    if namesakes and not fitting:
        kind, way = ("a", "launch") if wanted.on_host else ("no", "host")
        raise CannotCheck(f"it is {kind} __global__ function, so it is for call.{way}")
    return fitting[0].parameters if len(fitting) == 1 else []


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
