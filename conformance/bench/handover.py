"""Hands finished samples to pytest-benchmark, which cannot interleave and so does not take them.

`write` runs pytest on this very module. Its one test replays a trial's samples through the
`benchmark` fixture, by a timer that reads them out.
"""

from __future__ import annotations

import functools
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pytest

from portproof.adapters.signals import CannotCheck
from portproof.conformance.bench.trial import Trial
from portproof.reports import store

_SAMPLES = "PORTPROOF_SAMPLES"
_PARAMS = ("op", "workload", "backend", "entry")
# The user's folder stays the working one, for its commit to be recorded, but is off the path.
_MAIN = """\
import sys
if sys.path and sys.path[0] == "": del sys.path[0]
import pytest
sys.exit(pytest.main())
"""


def write(trials: Iterable[Trial], path: Path) -> None:
    """Write pytest-benchmark's JSON for the trials that have a time, if there are any."""
    rows = [_row(trial) for trial in trials if trial.readings and not trial.refusal]
    if not rows:
        return
    with tempfile.TemporaryDirectory() as folder:
        samples, output = Path(folder, "samples.json"), Path(folder, "output.json")
        samples.write_text(json.dumps(rows))
        variables = {k: v for k, v in os.environ.items() if not k.startswith("PYTEST_")}
        command = [sys.executable, "-c", _MAIN, "--pyargs", __name__, "-q", "--noconftest"]
        command += ["-c", os.devnull, "--rootdir", str(Path(__file__).parent)]
        command += ["-p", "pytest_benchmark.plugin", "-p", "no:cacheprovider"]
        command += [f"--benchmark-json={output}", f"--benchmark-storage={folder}"]
        done = subprocess.run(
            command,
            env={**variables, _SAMPLES: str(samples), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            said = (done.stdout + done.stderr).decode(errors="replace")[-2000:]
            raise CannotCheck(f"pytest-benchmark did not take the samples:\n{said}")
        store.write_bytes(path, output.read_bytes())


def _row(trial: Trial) -> dict[str, Any]:
    found = store.to_json(trial.measurement())
    return {
        "params": [found[name] for name in _PARAMS],
        "info": {"symbol": trial.symbol, "ran_on": trial.place, **found["timing"]},
        "calls": trial.calls,
        "samples": trial.samples,
    }


@functools.cache
def _rows() -> dict[tuple[str, ...], dict[str, Any]]:
    return {tuple(row["params"]): row for row in json.loads(Path(os.environ[_SAMPLES]).read_text())}


def _replaying(params: tuple[str, ...], row: dict[str, Any]) -> Any:
    readings = (time for sample in row["samples"] for time in (0.0, sample * row["calls"]))

    def worker_clock() -> float:
        return next(readings)

    mark = pytest.mark.benchmark(timer=worker_clock, group=".".join(params[:2]))
    return pytest.param(*params, marks=mark)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    metafunc.parametrize(_PARAMS, [_replaying(*item) for item in _rows().items()])


def test_latency(benchmark: Any, op: str, workload: str, backend: str, entry: str) -> None:
    row = _rows()[op, workload, backend, entry]
    benchmark.extra_info.update(row["info"])
    benchmark.pedantic(lambda: None, rounds=len(row["samples"]), iterations=row["calls"])
