"""Measures how long checking takes: `python benchmarks/speed.py [BACKEND]...`.

Each figure is the median of three runs, from the command's start to its end. Memory is the peak
of the resident memory of the command and its workers together. Needs Linux.
"""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np

from portproof.adapters.process.host.machine import resident_bytes
from portproof.adapters.process.protocol.messages import Key
from portproof.conformance.discovery import registry
from portproof.conformance.verdicts.options import Options

_RUNS = 3


def family_bytes(pid: int) -> int:
    children: list[str] = []
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return resident_bytes(pid) + sum(family_bytes(int(child)) for child in children)


def check(folder: Path, *arguments: str, runs: int = _RUNS) -> tuple[float, int]:
    """The median seconds, and the most bytes."""
    seconds, peak = [], 0
    for _ in range(runs):
        began = time.perf_counter()
        command = [sys.executable, "-m", "portproof", "check", *arguments]
        process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
        while process.poll() is None:
            peak = max(peak, family_bytes(process.pid))
            time.sleep(0.02)
        if process.returncode:
            sys.exit(f"check {' '.join(arguments)} exited {process.returncode}")
        seconds.append(time.perf_counter() - began)
    return statistics.median(seconds), peak


def sweep_rate(folder: Path) -> float:
    """Scalar cases a second, to a port that does nothing, and back."""
    (port := folder / "trivial.py").write_text("def whisper_frames(num_samples): return 0")
    axes, rates = {"num_samples": np.arange(20_000)}, []
    with Options().session(str(port)) as session:
        session.load(key := Key("whisper_frames"))
        for _ in range(50):
            began = time.perf_counter()
            answers = session.sweep(key, axes, {}).values
            rates.append(len(answers) / (time.perf_counter() - began))
    return statistics.median(rates)


def main(backends: list[str]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for backend in backends or ["numpy"]:
            seconds, peak = check(folder, backend)
            print(f"{backend}, all ops: {seconds:.1f} s, {peak / 1e6:.0f} MB")
        if not backends:
            each = {op: check(folder, "--op", op, runs=1)[0] for op in registry.names()}
            slowest = max(each, key=each.__getitem__)
            print(f"numpy, the median op: {statistics.median(each.values()):.1f} s")
            print(f"numpy, the slowest op, {slowest}: {check(folder, '--op', slowest)[0]:.1f} s")
            print(f"a sweep through the worker: {sweep_rate(folder):,.0f} cases a second")


if __name__ == "__main__":
    main(sys.argv[1:])
