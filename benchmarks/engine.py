"""Measures `check vllm --model`: `python benchmarks/engine.py [FAMILY]`, on Linux with 2 cores.

It times all checks of one family and `generate` on all, and exits 1 if a run does or a goal is
missed. Results go to `portproof-engine/`. Run `portproof prepare vllm transformers` first.
"""

from __future__ import annotations

import contextlib
import subprocess
import sys
import time
from pathlib import Path

from portproof.reports.scores import outcome
from portproof.reports.store import read_run

_ONE_SECONDS, _ONE_GIGABYTES, _ALL_SECONDS, _FAMILIES = 120, 4, 1800, 50


def memory(pid: int) -> int:
    """Of a process and its descendants, in bytes. Pages that forks share count once."""
    with contextlib.suppress(OSError, IndexError):
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().partition("Pss:")[2].split()[0]
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for path in lists for child in path.read_text().split()]
        return 1024 * int(own) + sum(map(memory, children))
    return 0


def measured(model: str, *flags: str) -> tuple[Path, float, float, int]:
    out = Path("portproof-engine", model)
    command = [sys.executable, "-m", "portproof", "check", "vllm", "--model", model, *flags]
    began, peak = time.perf_counter(), 0
    with subprocess.Popen([*command, "--out", str(out)], stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, memory(process.pid))
            time.sleep(1)
    seconds, code = time.perf_counter() - began, process.returncode
    print(f"check vllm --model {model}: {seconds:.0f} s, {peak / 1e9:.1f} GB, exit {code}")
    return out, seconds, peak / 1e9, code


def main(family: str = "qwen2_5_vl") -> int:
    _, seconds, gigabytes, code = measured(family)
    good = code == 0 and seconds < _ONE_SECONDS and gigabytes < _ONE_GIGABYTES
    out, seconds, _, code = measured("all", "--op", "generate", "--jobs", "2")
    rows = (row for row in read_run(out).results if row.clause == "generate.matches-reference")
    compared = {row.model for row in rows if row.verdict in outcome.CHECKED}
    print(f"generate was compared on {len(compared)} families (at least {_FAMILIES})")
    return int(not (good and code == 0 and seconds < _ALL_SECONDS and len(compared) >= _FAMILIES))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
