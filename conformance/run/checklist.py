"""What to run on a machine with a GPU, with only the interpreter at hand."""

from __future__ import annotations

import importlib.util
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from portproof.adapters.backend import bundled
from portproof.adapters.process.host.machine import usable_cores
from portproof.conformance.discovery import registry
from portproof.conformance.run.jobs import MOST_ON_A_GPU
from portproof.reports.store import read_run

Status = Literal["passed", "failed", "not checked", "not installed"]

_SANITIZERS = ("memcheck", "racecheck", "initcheck", "synccheck")
#: Newer releases of compute-sanitizer have this, to check shared memory as well as global.
_SPACES = "--initcheck-address-space"
_UPSTREAM = ("vllm", "tensorrt-llm")
STEPS = ("check", "streams", *_SANITIZERS, "timer", *_UPSTREAM, "bench")


@dataclass(frozen=True)
class Step:
    name: str
    #: The interpreter's arguments.
    arguments: Sequence[str]
    #: The backends whose every pass must have been seen on the GPU.
    on_gpu: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)
    #: Why it cannot run here.
    obstacle: tuple[Status, str] | None = None


def plan(name: str, folder: Path, profile: str) -> Step:
    """The step of that name, writing to its own folder in `folder`."""
    flags = ["--device", "cuda", "--python", sys.executable, "--out", str(folder / name)]
    check = ["-m", "portproof", "check", *flags]
    if name == "check":
        return Step(name, [*check, "cuda", "torch", "--profile", profile], ["cuda"])
    if name == "streams":
        return Step(name, [*check, "cuda", "--strict", *_clauses(needs_gpu=True)], ["cuda"])
    if name in _SANITIZERS:
        return _sanitized(name, check)
    if name == "timer":
        obstacle = _unless_importable("triton", "not checked")
        return Step(name, ["-m", "portproof.adapters.cuda._timer_trial"], obstacle=obstacle)
    if name in _UPSTREAM:
        obstacle = _unless_importable(name.replace("-", "_"), "not installed")
        return Step(name, [*check, name], obstacle=obstacle)
    return Step(name, ["-m", "portproof", "bench", *flags, "cuda", "torch"])


def run(step: Step, folder: Path) -> tuple[Status, str]:
    """Run a step, and keep what it prints in `NAME.log`. Returns how it went, and why."""
    if step.obstacle:
        return step.obstacle
    paths = filter(None, os.environ.get("PYTHONPATH", "").split(os.pathsep))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(map(os.path.abspath, paths))}
    # It runs elsewhere, since the project's [tool.portproof] could narrow what is checked.
    with (
        tempfile.TemporaryDirectory() as elsewhere,
        (folder / f"{step.name}.log").open("wb") as log,
        subprocess.Popen(
            [sys.executable, "-u", *step.arguments],
            cwd=elsewhere,
            env={**environment, **step.environment},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                log.write(line)
                print(line.decode(errors="replace"), end="", flush=True)
        except BaseException:
            process.terminate()
            raise
    if code := process.returncode:
        return "failed" if code == 1 else "not checked", f"exit code {code}; see {step.name}.log"
    for backend in step.on_gpu:
        rows = read_run(folder / step.name).results
        if {row.ran_on for row in rows if row.backend == backend and row.verdict == "pass"} != {
            "gpu"
        }:
            return "not checked", f"{backend} was not seen to run on the GPU"
    return "passed", ""


def _sanitized(tool: str, check: Sequence[str]) -> Step:
    toolkit = Path(os.environ.get("CUDA_HOME") or "/usr/local/cuda", "bin")
    name = "compute-sanitizer"
    if not (program := shutil.which(name) or shutil.which(name, path=toolkit)):
        return Step(
            tool, (), obstacle=("not checked", f"no {name}: it comes with the CUDA toolkit")
        )
    wrapper = [program, "--tool", tool, "--error-exitcode", "1", "--launch-timeout", "600"]
    if tool == "memcheck":
        # cuda-bindings asks the driver for functions that it may lack. The launcher checks its own.
        wrapper += ["--report-api-errors", "no"]
    if tool == "initcheck" and _SPACES in _help(program):
        wrapper += [_SPACES, "all"]
    flags = ["--wrapper", shlex.join(wrapper), "--timeout", "600", *_clauses(needs_gpu=False)]
    flags += ["--jobs", str(min(usable_cores(), MOST_ON_A_GPU))]
    # torch's pools and our guard bands would hide each buffer's ends, and poison would pass for
    # initialised memory. Graphs cannot be captured without the pools, hence the choice of clauses.
    bare = {"PYTORCH_NO_CUDA_MEMORY_CACHING": "1", "PORTPROOF_CUDA_GUARDS": "0"}
    return Step(tool, [*check, "cuda", *flags], ["cuda"], bare)


def _help(program: str) -> str:
    return subprocess.run(
        [program, "--help"], stdin=subprocess.DEVNULL, capture_output=True, errors="replace"
    ).stdout


def _clauses(*, needs_gpu: bool) -> list[str]:
    ops = map(registry.op, dict.fromkeys(entry.op for entry in bundled("cuda").entries))
    return [f"--clause={c.id}" for op in ops for c in op.clauses if c.needs_gpu == needs_gpu]


def _unless_importable(module: str, status: Status) -> tuple[Status, str] | None:
    return None if importlib.util.find_spec(module) else (status, f"there is no {module} here")
