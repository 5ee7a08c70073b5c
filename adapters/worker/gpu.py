"""Finding a GPU, and the two ways of calling that only a GPU has."""

from __future__ import annotations

import contextlib
import ctypes
from collections.abc import Callable
from typing import Any

from portproof.adapters.signals import CannotCheck, Fault

#: About 10 ms, by when a kernel on any other stream has long read its inputs.
_DELAY_CYCLES = 20_000_000


def choose_device(asked: str, needs_torch: bool) -> tuple[str, str | None]:
    """The device to use, and the GPU's name if it is one."""
    if asked != "cpu":
        try:
            name = _driver_gpu()
            if needs_torch:
                _require_torch_gpu()
            return "cuda", name
        except CannotCheck as error:
            if asked == "cuda":
                raise CannotCheck(f"--device cuda found no GPU: {error}") from None
    return "cpu", None


def _driver_gpu() -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise CannotCheck(
            "NVIDIA's driver (libcuda.so.1) is not installed. Install it on a machine with a GPU, "
            "or start the container with `--gpus all`"
        ) from None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    if status := driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        raise CannotCheck(
            f"the driver sees no device (CUDA error {status}). "
            "Look at `nvidia-smi` and CUDA_VISIBLE_DEVICES"
        )
    driver.cuDeviceGetName(name, len(name), device)
    return name.value.decode(errors="replace")


def _require_torch_gpu() -> None:
    try:
        import torch
    except ImportError:
        raise CannotCheck("torch is not installed. Install a CUDA build of it") from None
    if not torch.cuda.is_available():
        raise CannotCheck(
            f"torch {torch.__version__} cannot use the GPU. Install a build that fits the driver"
        )


def spoilt() -> bool:
    """Whether a CUDA error has left this process unable to use the GPU."""
    import torch

    with contextlib.suppress(Exception):
        torch.cuda.synchronize()
        return False
    return True


def on_side_stream(fill: Callable[[], Any], call: Callable[[], Any]) -> Any:
    """Queue a delay, the filling of the inputs and the call, all on a new stream."""
    import torch

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(_DELAY_CYCLES)
        fill()
        return call()


def captured(call: Callable[[], Any]) -> Callable[[], Any]:
    """A callable that replays the call from a CUDA graph, and returns its result's buffers."""
    import torch

    on_side_stream(lambda: None, call)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    try:
        with torch.cuda.graph(graph):
            raw = call()
    except Exception as error:
        # torch leaves its stream, allocator and generator as they were in mid-capture.
        raise Fault(f"the call cannot be captured: {error}", fatal=True) from error

    def replay() -> Any:
        graph.replay()
        return raw

    return replay
