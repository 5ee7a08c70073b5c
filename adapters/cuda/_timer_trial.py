"""A program that holds the benchmark's GPU timer against Triton's, on copies of two sizes.

The benchmark empties L2 by reading, and Triton by writing, which leaves the timed call to evict
dirty lines. Here both write, so that only the timers differ.
"""

from __future__ import annotations

import functools
import itertools
import statistics
import sys
import traceback

from portproof.adapters.process.worker.gpu_clock import FLUSH_BYTES, CudaEvents

#: A greater difference would be as large as the slowdown that the latency gate looks for.
_MOST_APART = 0.05
_MEBIBYTES = (64, 512)
_SAMPLES = 101


def main() -> int:
    import torch
    from triton.testing import do_bench

    flush = torch.empty(FLUSH_BYTES // 4, dtype=torch.int32, device="cuda").zero_
    clock, agree = CudaEvents(torch, flush=flush), True
    for size in _MEBIBYTES:
        source = torch.ones(size * 2**20, dtype=torch.uint8, device="cuda")
        copy = functools.partial(torch.empty_like(source).copy_, source)
        theirs = do_bench(copy, return_mode="median") / 1e3
        clock.settle(itertools.repeat(copy).__next__)
        ours = statistics.median(clock.time(copy, 1) for _ in range(_SAMPLES))
        apart = ours / theirs - 1
        print(f"{size} MiB copy: {ours * 1e6:.1f} µs, do_bench {theirs * 1e6:.1f} µs, {apart:+.1%}")
        agree &= abs(apart) <= _MOST_APART and not clock.unheld
    return 0 if agree else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Exception:  # Python's own exit code, 1, would read as a disagreement.
        traceback.print_exc()
        sys.exit(3)
