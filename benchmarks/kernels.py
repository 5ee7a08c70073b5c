"""What can be said of the CUDA kernels without a GPU: `python benchmarks/kernels.py [WORKLOAD]...`.

Nothing here is a time. Registers, shared memory and spills are what ptxas reports for sm_90, and
give the blocks that an H100 holds at once. The rest is counted by the emulator as it runs a
workload of `portproof bench`, whose answer is checked. It needs g++ and NVRTC.
"""

from __future__ import annotations

import functools
import math
import re
import sys
from typing import NamedTuple

from portproof.adapters.backend import MAIN, resolve
from portproof.adapters.cuda import _nvrtc, ops
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator.library import Recorded, recording
from portproof.adapters.process.worker.binding import Binding
from portproof.conformance.discovery import registry

WORKLOADS = (
    "gather_tree.serving",
    "gather_tree.nvidia-long",
    "backtrack_beams.nvidia-long",
    "copy_beam_hypotheses.wide",
    "embed_codes.decode-frame",
    "embed_codes.prefill",
)
#: An H100 SXM, and what each of its multiprocessors holds.
_MULTIPROCESSORS, _BLOCKS, _THREADS, _REGISTERS, _SHARED_BYTES = 132, 32, 2048, 2**16, 228 * 1024


class Compiled(NamedTuple):
    registers: int
    shared_bytes: int
    spilled_bytes: int


@functools.cache
def compiled(op: str) -> dict[str, Compiled]:
    source = Source(ops.KERNELS / f"{op}.cu")
    log = _nvrtc.compile_file(source, "sm_90", extra=["--ptxas-options=-v"]).log
    units = (" registers", " bytes smem", " bytes spill")
    return {
        part.partition("'")[0]: Compiled(
            *(sum(map(int, re.findall(rf"(\d+){unit}", part))) for unit in units)
        )
        for part in log.split("Compiling entry function '")[1:]
    }


def held(kernel: Compiled, threads: int) -> int:
    """The blocks that fit on the GPU. Registers go by eights, and a block costs 1 KiB of shared."""
    by_registers = _REGISTERS // (math.ceil(kernel.registers / 8) * 8 * threads)
    by_shared = _SHARED_BYTES // (kernel.shared_bytes + 1024)
    return _MULTIPROCESSORS * min(_BLOCKS, _THREADS // threads, by_registers, by_shared)


def launches(name: str) -> list[Recorded]:
    (workload,) = (one for one in registry.workloads() if one.id == name)
    (entry,) = (one for one in ops.BACKEND.entries if (one.op, one.facet) == (workload.op, MAIN))
    function, op = entry.load(resolve(entry.symbols[0]), "cpu"), registry.op(workload.op)
    binding, case = Binding(function, device="cpu", tensors=False, symbol=None), workload.case(0)
    with recording() as recorded:
        answer = binding.collect(binding.bind(case)())
    op.compare(case, op.read(answer))
    return recorded


def main(names: list[str]) -> None:
    print(
        "| workload | kernel | blocks | in flight | registers | spills "
        "| chain: global, shared | read, MB | written, MB |\n|---|---|" + "--:|" * 7
    )
    for name in names or WORKLOADS:
        for launch in launches(name):
            kernel = compiled(name.partition(".")[0])[launch.kernel]
            blocks, threads = math.prod(launch.shape[:3]), math.prod(launch.shape[3:6])
            print(
                f"| `{name}` | `{launch.kernel}` | {blocks:,} "
                f"| {min(blocks, held(kernel, threads)):,} | {kernel.registers} "
                f"| {kernel.spilled_bytes} | {launch.global_chain:,}, {launch.shared_chain:,} "
                f"| {launch.bytes_read / 1e6:.2f} | {launch.bytes_written / 1e6:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main(sys.argv[1:])
