"""Rebuild the published comparison: check and time every backend that can run on this machine.

Each stack that takes `--model` is also checked on every model family, from its token counts to its
engine's answers.

A clause that fails is news for the site, so the exit code is 0 then too. It is 3 if something
could not be checked or timed; the site is still written, and says so.
"""

from __future__ import annotations

import argparse
import importlib.util
import subprocess
import sys
import time
from pathlib import Path

from portproof.adapters.backend import bundled, bundled_names
from portproof.conformance.discovery.registry import MODEL_OPS
from portproof.reports import store
from portproof.reports.format.model import Run
from portproof.reports.scores import outcome

#: Beside each backend's default: the releases on either side of a finding.
RELEASES = (
    "transformers==4.26.1",
    "transformers==4.46.3",
    "transformers==4.47.0",
    "vllm==0.30.0",
    "vllm==0.33.0",
)


def portproof(*arguments: object) -> int:
    words = [str(argument) for argument in arguments]
    print("\n$ portproof", *words, flush=True)
    code = subprocess.run([sys.executable, "-m", "portproof", *words], check=False).returncode
    if code in (2, 130) or code < 0:
        sys.exit(code if code > 0 else 3)
    return code


def runnable(source: str | None) -> list[str]:
    """Portproof can install every bundled backend but TensorRT-LLM."""
    names = [*bundled_names(), *RELEASES]
    if not source and not importlib.util.find_spec("tensorrt_llm"):
        print("tensorrt-llm is left out: it is not installed, and there is no --source")
        names.remove("tensorrt-llm")
    return names


def takes_models(name: str) -> bool:
    """Whether it is a stack's default release, with token counts or an engine to compare."""
    backend = bundled(name) if name in bundled_names() else None
    return bool(backend and not backend.ours and MODEL_OPS & {one.op for one in backend.entries})


def check(folder: Path, *arguments: str) -> tuple[Run, bool]:
    """The run, and whether all of it could be checked."""
    portproof("check", *arguments, "--out", folder)
    run = store.read_run(folder)
    return run, not outcome.gaps(run) and all(row.verdict != "error" for row in run.results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backends", nargs="*", help="only these backends")
    parser.add_argument("--op", action="append", default=[], help="only this op; may be repeated")
    parser.add_argument("--profile", default="quick", help="quick or full")
    parser.add_argument("--source", help="a TensorRT-LLM source tree, to check its plain Python")
    parser.add_argument("--also", action="append", default=[], help="runs made elsewhere, to add")
    parser.add_argument("--model", action="append", help="only this model; may be repeated")
    parser.add_argument("--no-bench", action="store_true", help="leave out the timing")
    parser.add_argument("--no-models", action="store_true", help="leave out the model families")
    parser.add_argument("--out", default="site", help="the site's folder (default: site)")
    given = parser.parse_args()
    for path in given.also:
        if not Path(path).exists():
            parser.error(f"{path}: no such file or folder")

    runs = Path(".portproof", "comparison", time.strftime("%Y%m%d-%H%M%S", time.gmtime()))
    shared = [f"--profile={given.profile}", *(f"--op={op}" for op in given.op)]
    whole, timeable = True, []
    for number, name in enumerate(given.backends or runnable(given.source), 1):
        from_source = bool(given.source) and name == "tensorrt-llm"
        source = [f"--source={given.source}"] if from_source else []
        run, checked = check(runs / f"check-{number:02}", name, *shared, *source)
        whole &= checked
        real = any(row.ran_on in ("cpu", "gpu") for row in run.results)
        if real and not from_source and name not in RELEASES:
            timeable.append(name)
        if takes_models(name) and not given.no_models and (given.model or not given.op):
            models = [f"--model={model}" for model in given.model or ["all"]]
            folder = runs / f"models-{number:02}"
            whole &= check(folder, name, *models, f"--profile={given.profile}", *source)[1]
    if timeable and not given.no_bench:
        whole &= portproof("bench", *timeable, *shared, "--out", runs / "bench") != 3
    return portproof("report", runs, *given.also, "--out", given.out) or (0 if whole else 3)


if __name__ == "__main__":
    sys.exit(main())
