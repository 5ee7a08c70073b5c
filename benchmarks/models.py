"""Times the token ops of `--model`, and counts the families that they compare.

    python benchmarks/models.py [BACKEND]...

It exits 1 if a run does, or if fewer families are compared than `_PROMISED` requires. Results
go to `portproof-models/`. The environments must be built already, or the first time includes that.
"""

from __future__ import annotations

import resource
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path

from portproof.reports.scores import outcome
from portproof.reports.store import read_run

#: The least families for each (entry, op, clause).
_PROMISED = {
    "transformers": {
        ("estimator", "image_tokens", "matches-processor"): 70,
        ("estimator", "video_tokens", "matches-processor"): 28,
        ("estimator", "audio_tokens", "matches-processor"): 7,
        ("encoder", "image_tokens", "matches-processor"): 55,
        ("encoder", "video_tokens", "matches-processor"): 25,
        ("encoder", "audio_tokens", "matches-processor"): 9,
    },
    "vllm": {
        ("processor", "any", "matches-processor"): 36,
        ("processor", "any", "within-maximum"): 36,
    },
}


def timed(backend: str, model: str, *flags: str) -> tuple[Path, bool]:
    out = Path("portproof-models", f"{backend}-{model}")
    command = [sys.executable, "-m", "portproof", "check", backend, "--model", model, *flags]
    command += [f"--op={kind}_tokens" for kind in ("image", "video", "audio")]
    began, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    code = subprocess.run([*command, "--out", out], stdout=subprocess.DEVNULL).returncode
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    seconds = time.perf_counter() - began
    print(f"check {backend} --model {model}: {seconds:.0f} s, {cpu:.0f} s of CPU, exit {code}")
    return out, code == 0


def counted(backend: str, out: Path) -> bool:
    families = defaultdict(set)
    for row in read_run(out).results:
        if row.verdict in outcome.CHECKED:
            for op in (row.op, "any"):
                families[row.entry, op, row.clause.partition(".")[2]].add(row.model)
    promised = _PROMISED.get(backend.partition("==")[0], {})
    for key in sorted({*families, *promised}):
        if key[2] in ("matches-processor", "within-maximum"):
            least = f" (at least {promised[key]})" if key in promised else ""
            print(f"  {' '.join(key)}: {len(families[key])} families{least}")
    return all(len(families[key]) >= least for key, least in promised.items())


def main(backends: list[str]) -> int:
    good = []
    for backend in backends or _PROMISED:
        good.append(timed(backend, "qwen2_vl")[1])
        out, passed = timed(backend, "all", "--jobs", "2")
        good += [passed, counted(backend, out)]
    return 0 if all(good) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
