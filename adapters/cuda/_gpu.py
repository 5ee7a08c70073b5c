"""Running kernels on a GPU: memory and streams are torch's, and launches go to the driver."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from portproof.adapters.cuda import _cubin, _elf, _nvcc, _nvrtc, _probe, _undefined
from portproof.adapters.cuda._launch import Build, Ending, Function, Pointer, Shape, library_bytes
from portproof.adapters.cuda._probe import Place, Signature, Slot, Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.process.protocol.values import to_tensor
from portproof.adapters.signals import CannotCheck, Fault, in_the_way, ran_on


@functools.cache
def torch_with_gpu() -> Any:
    try:
        import torch
    except ImportError as error:
        raise CannotCheck(f"install a CUDA build of torch for {sys.executable}") from error
    if not torch.cuda.is_available():
        raise CannotCheck(
            f"torch {torch.__version__} finds no GPU. It takes NVIDIA's driver (see "
            "`nvidia-smi`) and a CUDA build of torch"
        )
    return torch


class Gpu:
    """One GPU, which need not be torch's current one. Using it leaves the current one as it was."""

    def __init__(self, index: int) -> None:
        self.torch = torch = torch_with_gpu()
        if index >= (count := torch.cuda.device_count()):
            raise CannotCheck(f"there is no cuda:{index}: torch finds {count} in all")
        self.compiler = _nvrtc.version()
        from cuda.bindings import driver

        self.driver, self.index = driver, index
        self.ordinal: int | None = index
        self.memory = torch.device("cuda", index)
        self.architecture = "sm_{}{}".format(*torch.cuda.get_device_capability(index))
        self.require("cuInit", 0)
        self.context = self.require("cuDevicePrimaryCtxRetain", self.require("cuDeviceGet", index))

    def require(self, function: str, *arguments: Any) -> Any:
        """Make a driver call whose failure says nothing about a kernel."""
        status, *results = getattr(self.driver, function)(*arguments)
        if status != self.driver.CUresult.CUDA_SUCCESS:
            raise CannotCheck(
                f"{function} gave {status.name}. Look at `nvidia-smi`: the driver must support "
                f"CUDA {self.compiler}, the version of NVRTC here"
            )
        return results[0] if results else None

    @contextlib.contextmanager
    def current(self) -> Iterator[None]:
        self.require("cuCtxPushCurrent", self.context)
        try:
            yield
        finally:
            self.driver.cuCtxPopCurrent()

    def describe(self) -> dict[str, dict[str, str]]:
        return {"nvrtc": {"version": self.compiler}}

    def load(self, source: Source, wanted: Wanted | None = None) -> Build:
        """NVRTC comes with torch, but compiles no host code and has no standard library."""
        if (wanted and wanted.on_host) or source.launches():
            return _HostLibrary(self, source, wanted)
        try:
            image, symbol = _nvrtc.cubin(source, self.architecture, wanted)
        except CannotCheck as error:
            try:
                # Named or not, the file must compile.
                _nvcc.library(source, self.architecture, wanted)
            except CannotCheck as other:
                raise CannotCheck(f"{error}\n\nNor does nvcc build it: {other}") from None
            return _HostLibrary(self, source, wanted)
        return _Cubin(self, image, wanted, symbol)

    def stream(self) -> int:
        # As Triton does. The public current_stream takes longer than the launch itself.
        stream: int = self.torch._C._cuda_getCurrentRawStream(self.index)
        return stream

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.memory)

    def cast(self, data: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return data.view(getattr(self.torch, dtype)).view(shape)

    def fill(self, array: Any, value: int) -> None:
        array.fill_(value)

    def resident(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            array = to_tensor(np.require(array, requirements=("C", "W")), "cpu")
        return array.to(self.memory).contiguous()

    def synchronize(self) -> None:
        try:
            self.torch.cuda.synchronize(self.index)
        except RuntimeError as error:
            raise Fault(str(error).partition("\n")[0], fatal=True) from error


class _Cubin:
    """What NVRTC built, loaded."""

    def __init__(self, gpu: Gpu, image: bytes, wanted: Wanted | None, symbol: str) -> None:
        if wanted:
            read = functools.partial(_elf.data, image)
            kernels = [(wanted.name, symbol, _probe.signature(wanted, read))]
        else:
            kernels = [
                (name, name, Signature([Slot(*parameter) for parameter in parameters]))
                for name, parameters in _cubin.parameters(image).items()
                if not name.startswith("_Z")
            ]
        self.functions: dict[str, Function] = {}
        with gpu.current():
            module = gpu.require("cuModuleLoadData", image)
            for name, lowered, signature in kernels:
                # A cubin may describe `__device__` functions too, which the driver does not find.
                status, _ = gpu.driver.cuModuleGetFunction(module, lowered.encode())
                if wanted or status != gpu.driver.CUresult.CUDA_ERROR_NOT_FOUND:
                    handle = gpu.require("cuModuleGetFunction", module, lowered.encode())
                    self.functions[name] = _Function(gpu, name, signature, handle)


class _HostLibrary:
    """What nvcc built for one function, loaded. With none named, there is nothing to build yet."""

    def __init__(self, gpu: Gpu, source: Source, wanted: Wanted | None) -> None:
        self.functions: dict[str, Function] = {}
        if wanted is None:
            _nvcc.program()
            return
        try:
            library = ctypes.CDLL(str(_nvcc.library(source, gpu.architecture, wanted)))
        except OSError as error:
            raise CannotCheck(f"{source.path.name} was built, but does not load: {error}") from None
        library.portproof_entry.restype = library.portproof_start.restype = ctypes.c_char_p
        handle: Any = library.portproof_entry
        with gpu.current():
            error_name = library.portproof_start()
            if not error_name and not wanted.on_host:
                error_name = library.portproof_entry(ctypes.byref(kernel := ctypes.c_void_p()))
                handle = gpu.driver.CUfunction(kernel.value or 0)
        if error_name:
            raise CannotCheck(
                f"CUDA's runtime gave {error_name.decode()}. Look at `nvidia-smi`: the driver must "
                f"support the version of {_nvcc.program()}"
            )
        signature = _probe.signature(wanted, functools.partial(library_bytes, library))
        self.functions[wanted.name] = _Function(gpu, wanted.name, signature, handle)


class _Function:
    """`handle` is a kernel's CUfunction, or the entry that calls a host function."""

    def __init__(self, gpu: Gpu, name: str, signature: Signature, handle: Any) -> None:
        self._gpu, self._name, self.signature, self._handle = gpu, name, signature, handle
        self._shared_bytes = 0

    def launch(self, shape: Shape, arguments: int, arrays: Mapping[Place, Pointer]) -> None:
        gpu, driver = self._gpu, self._gpu.driver
        if shape[-1] > self._shared_bytes:
            self._allow_shared(shape)
        # Not `with gpu.current()`, which would double the cost of this method.
        (status,) = driver.cuCtxPushCurrent(gpu.context)
        if not status:
            (status,) = driver.cuLaunchKernel(self._handle, *shape, gpu.stream(), arguments, 0)
            driver.cuCtxPopCurrent()
        if status:
            raise self._failed(shape, status)
        ran_on("gpu")

    def call(self, arguments: int, arrays: Mapping[Place, Pointer], ending: Ending) -> None:
        with self._gpu.current():
            error_name = self._handle(ctypes.c_void_p(arguments), ctypes.byref(ending))
        ran_on("gpu")
        if error_name and error_name.startswith(_nvcc.UNDEFINED):
            function = error_name.removeprefix(_nvcc.UNDEFINED).decode()
            raise in_the_way(_undefined.reached(self._name, function))
        if error_name:
            raise Fault(f"a launch of {self._name} gave {error_name.decode()}", fatal=True)

    def _allow_shared(self, shape: Shape) -> None:
        """Past 48 KiB, static memory included, a kernel gets only what it has asked for."""
        driver = self._gpu.driver
        limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        with self._gpu.current():
            (status,) = driver.cuFuncSetAttribute(self._handle, limit, shape[-1])
        if status:
            raise self._failed(shape, status)
        self._shared_bytes = shape[-1]

    def _failed(self, shape: Shape, status: Any) -> Fault:
        sizes = f"<<<{shape[:3]}, {shape[3:6]}, {shape[6]}>>>"
        return Fault(f"launching {self._name}{sizes} gave {status.name}", fatal=True)
