"""Measures the host time of the `cuda` backend's calls: `python benchmarks/launcher.py`.

It needs no GPU, but what `tox -e cuda` installs, and gcc. The driver is the mock of tests/cuda, on
which a launch does nothing, and the tensors are the CPU's. Portproof's own time is the call's, less
that of one bare allocation and of a bare driver call for each launch. Each figure is the least CPU
time of 30 rounds of 200 calls.
"""

from __future__ import annotations

import runpy
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import patch

from portproof.adapters.backend import MAIN, resolve
from portproof.adapters.cuda import _call, _nvrtc, ops
from portproof.adapters.cuda._source import Source
from portproof.adapters.process.worker.binding import Binding
from portproof.adapters.signals import timed
from portproof.conformance.discovery import registry
from portproof.fixtures.gather_tree import GatherTree

MOCK = runpy.run_path(str(Path(__file__).parents[1] / "tests" / "cuda" / "mock_gpu.py"))
ENTRIES = {entry.op: entry for entry in ops.BACKEND.entries if entry.facet == MAIN}
_ROUNDS, _CALLS = 30, 200


def microseconds(call: Callable[[], Any]) -> float:
    return min(timeit.repeat(call, timer=time.thread_time, repeat=_ROUNDS, number=_CALLS)) * (
        1e6 / _CALLS
    )


def measure() -> None:
    import numpy as np
    import torch

    MOCK["install"](setattr)
    gpu: Any = _call._device(0)
    # The sizes of the arrays make no difference to the host, but the number of launches does.
    cases = [(op, next(iter(registry.op(op).cases.fixed("quick")))) for op in ENTRIES]
    cases.append(("gather_tree", GatherTree(steps=1024).build(np.random.default_rng(0))))
    allocation = microseconds(lambda: torch.empty((4096,), dtype=torch.uint8, device=gpu.memory))
    print("| op | launches | call, µs | Portproof's own, µs |\n|---|--:|--:|--:|")
    for op, case in cases:
        function = ENTRIES[op].load(resolve(ENTRIES[op].symbols[0]), "cuda")
        binding = Binding(
            function, device="cpu", tensors=ENTRIES[op].arrays != "numpy", symbol=None
        )
        call, launch = binding.bind(binding.convert(case)), gpu.driver.cuLaunchKernel
        with timed():
            with patch.object(gpu.driver, "cuLaunchKernel", wraps=launch) as seen:
                call()
            whole = microseconds(call)
        with gpu.current():
            last = seen.call_args.args
            bare = microseconds(lambda launch=launch, last=last: launch(*last))
        own = whole - allocation - seen.call_count * bare
        print(f"| `{op}` | {seen.call_count} | {whole:.1f} | {own:.1f} |")


def main() -> int:
    if sys.argv[1:] == ["--on-the-mock"]:
        measure()
        return 0
    for op in ENTRIES:
        _nvrtc.cubin(Source(ops.KERNELS.absolute() / f"{op}.cu"), "sm_90")
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, __file__, "--on-the-mock"]
        return subprocess.run(command, env=MOCK["build"](Path(folder))).returncode


if __name__ == "__main__":
    sys.exit(main())
