"""Two GPUs that are not there: the mock driver, with CPU tensors for their memory.

NVRTC crashes beside the mock, so what a process on it needs is compiled before it starts.
"""

import os
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
#: Each GPU's current stream is this plus its number.
STREAM = 0x7F00_0000_1200


def build(folder):
    """Build the mock driver. Returns the environment of a process that uses it."""
    driver = ["-Wl,-soname,libcuda.so.1", HERE / "mock_libcuda.c", "-ldl"]
    subprocess.run(["gcc", "-shared", "-fPIC", *driver, "-o", folder / "libcuda.so.1"], check=True)
    inherited = {name: text for name, text in os.environ.items() if name != "CUDA_VISIBLE_DEVICES"}
    return {**inherited, "LD_LIBRARY_PATH": str(folder)}


def install(patch, synchronize=lambda index: None):
    """Make torch see the GPUs. `patch` is `setattr`, or something like it that is later undone."""
    import torch

    from portproof.adapters.cuda import _call

    patch(torch.cuda, "is_available", lambda: True)
    patch(torch.cuda, "device_count", lambda: 2)
    patch(torch.cuda, "current_device", lambda: 0)
    patch(torch.cuda, "get_device_capability", lambda index: (9, 0))
    patch(torch.cuda, "synchronize", synchronize)
    patch(torch._C, "_cuda_getCurrentRawStream", STREAM.__add__)
    for index in range(2):
        gpu = _call._device(index)
        gpu.memory, gpu.ordinal = torch.device("cpu"), -1
