"""Show how the time and memory of `portproof report` grow with the number of runs.

Usage: python benchmarks/report_scaling.py RUN_DIR [COPIES ...]

Each size is that many copies of the run, under different seeds, reported by a fresh process.
"""

from __future__ import annotations

import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from portproof.reports import store


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    run = store.read_run(sys.argv[1])
    print(f"{'runs':>6} {'rows':>9} {'CPU s':>7} {'peak MB':>8} {'page MB':>8}")
    for copies in map(int, sys.argv[2:] or ("1", "10", "100")):
        with tempfile.TemporaryDirectory() as folder:
            for n in range(copies):
                store.write_run(Path(folder, "runs", str(n)), replace(run, seed=n, seconds=n))
            command = ["-m", "portproof", "report", f"{folder}/runs", "--out", f"{folder}/site"]
            quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
            arguments = [sys.executable, *command]
            child = os.posix_spawn(sys.executable, arguments, os.environ, file_actions=quiet)
            _, status, usage = os.wait4(child, 0)
            if status:
                sys.exit("the report failed")
            page = Path(folder, "site", "index.html").stat().st_size
        print(
            f"{copies:6} {copies * len(run.results):9,} {usage.ru_utime + usage.ru_stime:7.1f} "
            f"{usage.ru_maxrss / 1e3:8.0f} {page / 1e6:8.1f}"
        )


if __name__ == "__main__":
    main()
