"""Finding out whether there is a GPU to use."""

from __future__ import annotations

import ctypes
import functools
import os

from portproof.adapters.signals import CannotCheck

#: The driver's errors where it is only a stub, has no device, or has none of that number.
_NONE_THERE = (34, 100, 101)


class _NoGpu(CannotCheck):
    """There is none, as against one that does not work."""


@functools.cache
def hide_other_gpus(asked: str) -> None:
    """For "cuda:N", leave this process that GPU alone. Call it before anything starts CUDA.

    Every framework then uses it, and so does what a port allocates as it is imported.
    """
    if number := asked.partition("cuda:")[2]:
        shown, index = os.environ.get("CUDA_VISIBLE_DEVICES"), int(number)
        chosen = str(index) if shown is None else "".join(shown.split(",")[index : index + 1])
        os.environ["CUDA_VISIBLE_DEVICES"] = chosen.strip()


def choose_device(asked: str, needs_torch: bool) -> tuple[str, str | None]:
    """The device to use, and the GPU's name if it is one.

    "auto" takes the CPU only where there is no GPU. One that cannot be used is an obstacle, or a
    broken runner would pass without having run a kernel.
    """
    if asked == "cpu":
        return "cpu", None
    try:
        name = _driver_gpu()
        if needs_torch:
            _require_torch_gpu()
    except _NoGpu as error:
        if asked == "auto":
            return "cpu", None
        raise CannotCheck(f"--device {asked} found no GPU: {error}") from None
    except CannotCheck as error:
        instead = ", or pass --device cpu to check without it" * (asked == "auto")
        words = f"--device {asked} found a GPU that cannot be used: {error}{instead}"
        raise CannotCheck(words) from None
    return "cuda", name


def has_gpu() -> bool:
    """Whether there is one, even if it does not work."""
    try:
        _driver_gpu()
    except CannotCheck as error:
        return not isinstance(error, _NoGpu)
    return True


def _driver_gpu() -> str:
    try:
        driver = ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise _NoGpu(
            "NVIDIA's driver (libcuda.so.1) is not installed. Install it on a machine with a GPU, "
            "or start the container with `--gpus all`"
        ) from None
    device, name = ctypes.c_int(), ctypes.create_string_buffer(256)
    if status := driver.cuInit(0) or driver.cuDeviceGet(ctypes.byref(device), 0):
        if status not in _NONE_THERE:
            raise CannotCheck(f"the driver gives CUDA error {status}. Look at `nvidia-smi`")
        raise _NoGpu(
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
