"""Running kernels on a GPU: memory and streams are torch's, and launches go to the driver."""

from __future__ import annotations

import ctypes
import sys
from pathlib import Path
from typing import Any

import numpy as np

from portproof.adapters.cuda import _cubin, _nvrtc
from portproof.adapters.cuda._launch import Launch, no_such_kernel
from portproof.adapters.protocol.values import to_tensor
from portproof.adapters.signals import CannotCheck, Fault, ran_on


class Gpu:
    """torch's current device."""

    def __init__(self) -> None:
        try:
            import torch
        except ImportError as error:
            raise CannotCheck(f"install a CUDA build of torch for {sys.executable}") from error
        if not torch.cuda.is_available():
            raise CannotCheck(
                f"torch {torch.__version__} finds no GPU. It takes NVIDIA's driver (see "
                "`nvidia-smi`) and a CUDA build of torch"
            )
        self.compiler = _nvrtc.version()
        from cuda.bindings import driver

        self.torch, self.driver = torch, driver
        self.index = torch.cuda.current_device()
        self.memory = torch.device("cuda", self.index)
        self.architecture = "sm_{}{}".format(*torch.cuda.get_device_capability(self.index))
        # torch makes the primary context current only once it has work for it.
        self.require("cuInit", 0)
        context = self.require("cuDevicePrimaryCtxRetain", self.require("cuDeviceGet", self.index))
        self.require("cuCtxSetCurrent", context)

    def require(self, function: str, *arguments: Any) -> Any:
        """Make a driver call whose failure says nothing about a kernel."""
        status, *results = getattr(self.driver, function)(*arguments)
        if status != self.driver.CUresult.CUDA_SUCCESS:
            raise CannotCheck(
                f"{function} gave {status.name}. Look at `nvidia-smi`: the driver must support "
                f"CUDA {self.compiler}, the version of NVRTC here"
            )
        return results[0] if results else None

    def describe(self) -> dict[str, dict[str, str]]:
        return {"nvrtc": {"version": self.compiler}}

    def load(self, source: Path) -> Cubin:
        return Cubin(self, source)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self.torch.empty(shape, dtype=getattr(self.torch, dtype), device=self.memory)

    def cast(self, data: Any, shape: tuple[int, ...], dtype: str) -> Any:
        return data.view(getattr(self.torch, dtype)).view(shape)

    def fill(self, array: Any, value: int) -> None:
        array.fill_(value)

    def resident(self, array: Any) -> Any:
        if isinstance(array, np.ndarray):
            array = to_tensor(np.require(array, requirements=("C", "W")), "cpu")
        return (array if array.is_cuda else array.to(self.memory)).contiguous()

    def synchronize(self) -> None:
        try:
            self.torch.cuda.synchronize()
        except RuntimeError as error:
            raise Fault(str(error).partition("\n")[0], fatal=True) from error


class Cubin:
    """A file's kernels, loaded."""

    def __init__(self, gpu: Gpu, source: Path) -> None:
        self._gpu, self._source = gpu, source
        self._image = _nvrtc.cubin(source, gpu.architecture)
        self._parameters = _cubin.parameters(self._image)
        self._module = gpu.require("cuModuleLoadData", self._image)
        self._functions: dict[str, Any] = {}
        self._shared_bytes: dict[str, int] = {}

    def launch(self, launch: Launch) -> None:
        gpu, driver = self._gpu, self._gpu.driver
        function = self._function(launch)
        if "x" in self._parameters[launch.kernel]:
            raise CannotCheck(f"{launch.kernel} takes a struct by value, which cannot be passed")
        words = launch.pack(self._parameters[launch.kernel])
        stream = driver.CUstream(gpu.torch.cuda.current_stream(gpu.index).cuda_stream)
        shape = (*launch.grid, *launch.block, launch.shared_bytes)
        pointers = ctypes.addressof(words) if launch.arguments else 0
        self._check(launch, driver.cuLaunchKernel(function, *shape, stream, pointers, 0))
        ran_on("gpu")

    def _function(self, launch: Launch) -> Any:
        name, driver = launch.kernel, self._gpu.driver
        if name not in self._functions:
            if name not in self._parameters:
                raise no_such_kernel(name, self._source, sorted(self._parameters))
            found = self._gpu.require("cuModuleGetFunction", self._module, name.encode())
            self._functions[name] = found
        function = self._functions[name]
        # Past 48 KiB, static memory included, a kernel gets only what it has asked for.
        if launch.shared_bytes > self._shared_bytes.get(name, 0):
            limit = driver.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self._check(launch, driver.cuFuncSetAttribute(function, limit, launch.shared_bytes))
            self._shared_bytes[name] = launch.shared_bytes
        return function

    def _check(self, launch: Launch, returned: tuple[Any]) -> None:
        if returned[0] != self._gpu.driver.CUresult.CUDA_SUCCESS:
            shape = f"<<<{launch.grid}, {launch.block}, {launch.shared_bytes}>>>"
            raise Fault(f"launching {launch.kernel}{shape} gave {returned[0].name}", fatal=True)
