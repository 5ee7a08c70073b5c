"""What a port uses to run kernels: a file of them, and one call's outputs and launches."""

from __future__ import annotations

import functools
import os
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.cuda import _gpu
from portproof.adapters.cuda._arguments import Layout, Stream
from portproof.adapters.cuda._launch import Device, Ending, Pointer, checked_shape
from portproof.adapters.cuda._module import Module
from portproof.adapters.cuda._outputs import Allocation, Output, Sizes, address, plan
from portproof.adapters.cuda._probe import Place
from portproof.adapters.cuda._source import Source
from portproof.adapters.signals import CannotCheck, Fault, is_timed

AnyPath = str | os.PathLike[str]

#: A layout has one place for its values, and the emulator runs one launch at a time.
_LAUNCHING = threading.Lock()


class Kernels:
    """A `.cu` file. It is compiled on first use.

    `include` has the folders of its headers. `defines` has its macros, as `{"WIDTH": 4}`, with None
    for one that needs no value.
    """

    def __init__(
        self,
        source: AnyPath,
        *,
        include: AnyPath | Sequence[AnyPath] = (),
        defines: Mapping[str, object] | None = None,
    ) -> None:
        folders = [include] if isinstance(include, (str, os.PathLike)) else include
        self._source = Source(
            Path(source).absolute(),
            tuple(Path(folder).absolute() for folder in folders),
            tuple((name, _macro(value)) for name, value in dict(defines or {}).items()),
        )
        self._modules: dict[int | None, Module | CannotCheck] = {}

    def call(self, on: Any) -> Call:
        """Begin a call, on the device where the array `on` lies, or on "cuda", "cuda:1" or "cpu".

        "cuda" is torch's current GPU. On a CPU the kernels are emulated.
        """
        index = _index(on)
        if index not in self._modules:
            try:
                self._modules[index] = Module(_device(index), self._source)
            except CannotCheck as error:
                self._modules[index] = error
        if isinstance(module := self._modules[index], CannotCheck):
            raise CannotCheck(str(module))
        return Call(module.device, module)


class Call:
    """The outputs and launches of one call of an op. Only `result`'s callable waits for the GPU."""

    def __init__(self, device: Device, module: Module) -> None:
        self._device, self._module, self._timed = device, module, is_timed()
        self._guards = not self._timed and os.environ.get("PORTPROOF_CUDA_GUARDS") != "0"
        self._allocations: list[Allocation] = []
        self._flags: list[tuple[Any, str]] = []
        self._copies: list[Any] = []
        # What `outputs` made: an array for each, or else one allocation for all.
        self._apart: list[Any] | None = None
        self._together: Any = None

    @property
    def stream(self) -> int:
        """The `cudaStream_t` to give a host function: torch's current stream."""
        return Stream(self._device.stream())

    def output(self, shape: Sizes, dtype: Any) -> Any:
        """A new array that kernels may write: a result, or scratch memory.

        `dtype` is a name, or NumPy's or torch's dtype. The array starts out poisoned, between two
        guard bands, and is a tensor on a GPU and a NumPy array in the emulator.
        """
        self._allocations.append(Allocation(self._device, shape, dtype, guards=self._guards))
        return self._allocations[-1].array

    def refusal(self, message: str) -> Any:
        """An `int*` that holds 0. If a kernel sets it, the result raises `ValueError(message)`."""
        flag = self.output(1, "int32")
        # Clearing it is a launch of its own, and a timed call repeats one that was not refused.
        if not self._timed:
            self._device.fill(flag, 0)
            self._flags.append((flag, message))
        return flag

    def outputs(self, *wanted: tuple[Sizes, Any] | str) -> tuple[Output, ...]:
        """All of a call's outputs at once: `(shape, dtype)` for each, or a refusal's message.

        They come as tokens to pass to launches, and `result` turns them into arrays. A timed call
        on a GPU then makes one allocation in all.
        """
        if self._apart is not None or self._together is not None:
            raise CannotCheck("call.outputs may be used once in a call")
        outputs, size = plan(wanted)
        if self._timed and self._device.ordinal is not None:
            self._together = self._device.empty((size,), "uint8")
        else:
            self._apart = [
                self.output(one.shape, one.dtype)
                if one.refusal is None
                else self.refusal(one.refusal)
                for one in outputs
            ]
        return outputs

    def launch(
        self, kernel: str, grid: Sizes, block: Sizes, *arguments: Any, shared_bytes: int = 0
    ) -> None:
        """`kernel<<<grid, block, shared_bytes>>>(*arguments)`, on torch's current stream.

        `kernel` is named as in C++: "walk", or "engine::walk<int, 64>". An array is passed as a
        pointer, None as a null pointer, a number as the type of its parameter, and a dict as a
        struct with those fields set. Arrays that this call did not make are inputs: they are made
        contiguous, and must not be written.
        """
        shape = checked_shape(kernel, grid, block, shared_bytes)
        function, layout, values = self._module.bind(kernel, False, arguments)
        arrays = self._addresses(layout, values)
        with _LAUNCHING:
            layout.pack(values)
            function.launch(shape, layout.address, arrays)

    def host(self, function: str, *arguments: Any) -> Any:
        """Call a host function of the file, which makes its own launches with `<<< >>>`.

        It is named, and its arguments are passed, as for `launch`. A number that it returns is
        returned. If it throws, or returns a CUDA error, that is a refusal: `ValueError`.
        """
        found, layout, values = self._module.bind(function, True, arguments)
        arrays, ending = self._addresses(layout, values), Ending()
        with _LAUNCHING:
            layout.pack(values)
            found.call(layout.address, arrays, ending)
        return ending.value(function, found.signature)

    def result(self, value: Any) -> Callable[[], Any]:
        """What the op returns: a callable that waits, looks for faults, and then gives `value`."""
        return functools.partial(self._finish, value)

    def _finish(self, value: Any) -> Any:
        self._device.synchronize()
        for number, allocation in enumerate(self._allocations, 1):
            allocation.check_guards(number)
        for flag, message in self._flags:
            if flag[0]:
                raise ValueError(message)
        for number, allocation in enumerate(self._allocations, 1):
            allocation.check_bools(number)
        return value if self._apart is None and self._together is None else self._arrays(value)

    def _arrays(self, value: Any) -> Any:
        """The value, with an array in place of each token."""
        if type(value) in (list, tuple):
            return type(value)(map(self._arrays, value))
        if type(value) is not Output:
            return value
        if self._apart is not None:
            return self._apart[value.index]
        data = self._together[value.offset : value.offset + value.size]
        return self._device.cast(data, value.shape, value.dtype)

    def _addresses(self, layout: Layout, values: list[Any]) -> dict[Place, Pointer]:
        """Put addresses in place of the arrays. Returns what the emulator must know of them."""
        ordinal, others = self._device.ordinal, [*layout.arrays]
        for at in layout.nulls:
            values[at] = 0
        for at in layout.tensors:
            tensor = values[at]
            if tensor.get_device() == ordinal and tensor.is_contiguous():
                values[at] = tensor.data_ptr()
            else:
                others.append(at)
        if self._together is not None:
            base = self._together.data_ptr()
            for at in layout.outputs:
                values[at] = base + values[at].offset
        else:
            for at in layout.outputs:
                values[at] = self._arrays(values[at])
            others += layout.outputs
        if not others:
            return {}
        arrays = {}
        for at in sorted(others):
            arrays[layout.places[at]] = pointer = self._pointer(values[at])
            values[at] = pointer.address
        used = {pointer.begin for pointer in arrays.values()}
        for allocation in self._allocations:
            if allocation.pointer.begin in used:
                allocation.pointer = allocation.pointer._replace(poison=None)
        return arrays

    def _pointer(self, value: Any) -> Pointer:
        array, at = self._device.resident(value), address(value)
        for allocation in self._allocations:
            if allocation.array is value:
                return allocation.pointer
            if 0 <= at - allocation.pointer.begin < allocation.pointer.size:
                if address(array) != at:
                    raise Fault("a view of an output must be contiguous to be passed to a kernel")
                return allocation.pointer._replace(address=at)
        if array is not value:
            self._copies.append(array)  # It must outlive the kernel, and any graph's replays.
            at = address(array)
        return Pointer(at, at, array.nbytes, array.itemsize)


def toolchain(device: str) -> dict[str, dict[str, str]]:
    """The compiler for a device. Raises `CannotCheck`, with what to install, if there is none."""
    return _device(_index(device)).describe()


def _index(on: Any) -> int | None:
    """The number of the GPU that an array lies on, or that a name means. None for the CPU."""
    if not isinstance(on, str):
        return on.get_device() if getattr(on, "is_cuda", False) else None
    if on == "cuda":
        return int(_gpu.torch_with_gpu().cuda.current_device())
    if on == "cpu":
        return None
    if numbered := re.fullmatch(r"cuda:([0-9]+)", on):
        return int(numbered[1])
    raise CannotCheck(f'kernels run on "cuda", "cuda:N" or "cpu", not on {on!r}')


@functools.cache
def _device(index: int | None) -> Device:
    if index is not None:
        return _gpu.Gpu(index)
    from portproof.adapters.cuda.emulator.library import Emulator

    return Emulator()


def _macro(value: object) -> str:
    return "1" if value is None else str(int(value) if isinstance(value, bool) else value)
