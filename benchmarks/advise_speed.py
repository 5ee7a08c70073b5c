"""How long `portproof advise` takes on a uv.lock of 300 packages with 15 wheels each."""

from __future__ import annotations

import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RUNS = 5
PINS = {"transformers": "4.46.3", "vllm": "0.30.0"} | {f"package-{n}": "1.0" for n in range(298)}


def lockfile() -> str:
    lines = ["version = 1"]
    for name, version in PINS.items():
        lines += ["[[package]]", f'name = "{name}"', f'version = "{version}"', "wheels = ["]
        url = f"https://files.example/{'0' * 64}/{name}-{version}-cp312-cp312-linux_x86_64.whl"
        lines += [f'  {{ url = "{url}", hash = "sha256:{"0" * 64}", size = 1000 }},'] * 15 + ["]"]
    return "\n".join(lines)


def cpu_seconds() -> float:
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def main() -> None:
    walls, cpus = [], []
    with tempfile.TemporaryDirectory() as folder:
        size = Path(folder, "uv.lock").write_text(lockfile())
        for _ in range(RUNS):
            began, used = time.monotonic(), cpu_seconds()
            command = [sys.executable, "-m", "portproof", "advise", "uv.lock"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
            if done.returncode != 1 or "Pin vllm==" not in done.stdout:
                sys.exit(done.stdout + done.stderr)
            walls.append(time.monotonic() - began)
            cpus.append(cpu_seconds() - used)
    wall, cpu = map(statistics.median, (walls, cpus))
    print(f"{size / 1e6:.1f} MB, median of {RUNS}: {wall:.2f} s, and {cpu:.2f} s of CPU")


if __name__ == "__main__":
    main()
