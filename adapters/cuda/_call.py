"""What a port uses to run kernels: a file of them, and one call's outputs and launches."""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from portproof.adapters.cuda._launch import NULL, Device, Launch, Module, Pointer, dim3
from portproof.adapters.signals import CannotCheck, Fault, is_timed

T = TypeVar("T")

#: A multiple of 512, so that a guarded output is aligned as any allocation is.
GUARD_BYTES = 1024
#: As a float of any width this is NaN. The other is far from every id, count and bool.
_FLOAT_POISON, _INTEGER_POISON = 0xFF, 0xA5
_GUARD = 0xC3


class Kernels:
    """A `.cu` file of `extern "C" __global__` functions. It is compiled on first use."""

    def __init__(self, source: str | os.PathLike[str]) -> None:
        self._source = Path(source).absolute()
        self._modules: dict[str, Module | CannotCheck] = {}

    def call(self, on: Any) -> Call:
        """Begin a call, on the device where the array `on` lies, or on "cuda" or "cpu".

        On a CPU the kernels are emulated.
        """
        name = on if isinstance(on, str) else "cuda" if getattr(on, "is_cuda", False) else "cpu"
        if name not in self._modules:
            try:
                if not self._source.is_file():
                    raise CannotCheck(f"there is no kernel file {self._source}")
                self._modules[name] = _device(name).load(self._source)
            except CannotCheck as error:
                self._modules[name] = error
        if isinstance(module := self._modules[name], CannotCheck):
            raise CannotCheck(str(module))
        return Call(_device(name), module)


@dataclass
class _Output:
    pointer: Pointer
    array: Any
    #: Its bytes with a guard band on each side, unless guards are off.
    guarded: Any = None


class Call:
    """The outputs and launches of one call of an op. Only `result`'s callable waits for the GPU."""

    def __init__(self, device: Device, module: Module) -> None:
        self._device, self._module = device, module
        self._guards = not is_timed() and os.environ.get("PORTPROOF_CUDA_GUARDS") != "0"
        self._outputs: list[_Output] = []
        self._flags: list[tuple[Any, str]] = []
        self._copies: list[Any] = []

    def output(self, shape: int | Sequence[int], dtype: Any) -> Any:
        """A new array that kernels may write: a result, or scratch memory.

        `dtype` is a name, or NumPy's or torch's dtype. The array starts out poisoned, between two
        guard bands, and is a tensor on a GPU and a NumPy array in the emulator.
        """
        sizes = (int(shape),) if isinstance(shape, (int, np.integer)) else tuple(shape)
        name, item_size = _dtype(dtype)
        size = math.prod(sizes) * item_size
        guarded = poison = None
        if self._guards:
            poison = _FLOAT_POISON if "float" in name else _INTEGER_POISON
            guarded = self._device.empty((size + 2 * GUARD_BYTES,), "uint8")
            inside = guarded[GUARD_BYTES:-GUARD_BYTES]
            self._device.fill(guarded, _GUARD)
            self._device.fill(inside, poison)
            array = self._device.cast(inside, sizes, name)
        else:
            array = self._device.empty(sizes, name)
        address = _address(array)
        pointer = Pointer(address, address, size, item_size, writable=True, poison=poison)
        self._outputs.append(_Output(pointer, array, guarded))
        return array

    def refusal(self, message: str) -> Any:
        """An `int*` that holds 0. If a kernel sets it, the result raises `ValueError(message)`."""
        flag = self.output(1, "int32")
        # Clearing it is a launch of its own, and a timed call repeats one that was not refused.
        if not is_timed():
            self._device.fill(flag, 0)
            self._flags.append((flag, message))
        return flag

    def launch(
        self,
        kernel: str,
        grid: int | Sequence[int],
        block: int | Sequence[int],
        *arguments: Any,
        shared_bytes: int = 0,
    ) -> None:
        """`kernel<<<grid, block, shared_bytes>>>(*arguments)`, on torch's current stream.

        An array is passed as a pointer, None as a null pointer, and a number as the type of its
        parameter. Arrays that `output` did not make are inputs: they are made contiguous, and
        must not be written.
        """
        passed = [self._argument(argument) for argument in arguments]
        self._module.launch(Launch(kernel, dim3(grid), dim3(block), shared_bytes, passed))
        if self._guards:
            used = {pointer.begin for pointer in passed if type(pointer) is Pointer}
            for output in self._outputs:
                if output.pointer.begin in used:
                    output.pointer = output.pointer._replace(poison=None)

    def result(self, value: T) -> Callable[[], T]:
        """What the op returns: a callable that waits, looks for faults, and then gives `value`."""

        def finish() -> T:
            self._device.synchronize()
            self._check_guards()
            for flag, message in self._flags:
                if flag[0]:
                    raise ValueError(message)
            self._check_bools()
            return value

        return finish

    def _argument(self, value: Any) -> Any:
        if value is None:
            return NULL
        if not (isinstance(value, np.ndarray) or hasattr(value, "data_ptr")):
            return value
        array, address = self._device.resident(value), _address(value)
        for output in self._outputs:
            if output.array is value:
                return output.pointer
            if 0 <= address - output.pointer.begin < output.pointer.size:
                if _address(array) != address:
                    raise Fault("a view of an output must be contiguous to be passed to a kernel")
                return output.pointer._replace(address=address)
        if array is not value:
            self._copies.append(array)  # It must outlive the kernel, and any graph's replays.
            address = _address(array)
        return Pointer(address, address, array.nbytes, array.itemsize)

    def _check_guards(self) -> None:
        for number, output in enumerate(self._outputs, 1):
            if output.guarded is None:
                continue
            bands = output.guarded[:GUARD_BYTES], output.guarded[-GUARD_BYTES:]
            for side, band in zip(("before", "past"), bands, strict=True):
                if (band != _GUARD).any():
                    raise Fault(f"a kernel wrote out of bounds, {side} {_name(number, output)}")

    def _check_bools(self) -> None:
        """A poisoned bool would pass for True, where any other poison shows in the answer."""
        for number, output in enumerate(self._outputs, 1):
            is_bool = output.guarded is not None and _dtype(output.array.dtype)[0] == "bool"
            if is_bool and (output.guarded[GUARD_BYTES:-GUARD_BYTES] == _INTEGER_POISON).any():
                raise Fault(f"no kernel wrote part of {_name(number, output)}")


def toolchain(device: str) -> dict[str, dict[str, str]]:
    """The compiler for a device. Raises `CannotCheck`, with what to install, if there is none."""
    return _device(device).describe()


@functools.cache
def _device(name: str) -> Device:
    if name == "cuda":
        from portproof.adapters.cuda._gpu import Gpu

        return Gpu()
    if name == "cpu":
        from portproof.adapters.cuda.emulator.library import Emulator

        return Emulator()
    raise CannotCheck(f'kernels run on "cuda" or "cpu", not on {name!r}')


@functools.cache
def _dtype(dtype: Any) -> tuple[str, int]:
    """The name that NumPy and torch share, and the size of an element."""
    name = str(dtype).removeprefix("torch.")
    if name == "bfloat16":
        return name, 2
    known = np.dtype(dtype if isinstance(dtype, type) else name)
    return known.name, known.itemsize


def _address(array: Any) -> int:
    return int(array.ctypes.data if isinstance(array, np.ndarray) else array.data_ptr())


def _name(number: int, output: _Output) -> str:
    return f"output {number} ({_dtype(output.array.dtype)[0]}{list(output.array.shape)})"
