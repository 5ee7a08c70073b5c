"""Each snippet on the findings page, run in every release that the page says it was run in.

That builds some forty environments. `-k 5.27.1` or `-k whisper` chooses among them.
"""

import os
import subprocess

import pytest
from packaging.version import Version

from portproof.adapters.backend import bundled, bundled_names
from portproof.adapters.process.host.environments import build
from portproof.conformance.known import catalogue

pytestmark = pytest.mark.upstream

SOURCE = "PORTPROOF_TENSORRT_LLM"
#: Packages that have no backend of their name, and come with the default pins of another.
GUESTS = {"vllm-omni": "vllm", "nemo-toolkit": "vllm", "tensorrt-llm": "torch"}
RUNS = sorted(
    ((f, release) for f in catalogue.bundled()[0] for release in [*f.seen_in, *f.not_in]),
    key=lambda run: (run[0].package, Version(run[1])),
)


def checkout(release):
    folder = os.environ.get(SOURCE)
    if folder:
        with open(os.path.join(folder, "tensorrt_llm", "version.py"), encoding="utf-8") as file:
            if f'"{release}"' in file.read():
                return folder
    pytest.skip(f"set {SOURCE} to a checkout of TensorRT-LLM {release}")


@pytest.mark.parametrize(("finding", "release"), RUNS, ids=[f"{f.id}-{v}" for f, v in RUNS])
def test_it_prints_what_the_page_says_only_where_it_was_seen(finding, release, tmp_path):
    folder = checkout(release) if finding.package == "tensorrt-llm" else tmp_path
    backend = GUESTS.get(finding.package, finding.package)
    assert backend in bundled_names(), f"say in GUESTS which backend brings {finding.package}"
    pins = bundled(backend).pins(None if finding.package in GUESTS else release)
    python = build(backend, pins, print)

    script = tmp_path / "snippet.py"
    script.write_text(finding.snippet, "utf-8")
    quiet = dict.fromkeys(["HF_HUB_OFFLINE", "DO_NOT_TRACK", "VLLM_NO_USAGE_STATS"], "1")
    done = subprocess.run(
        [python, "-I", script],
        cwd=folder,
        # NeMo's plugin, which the pins bring, does not load beside vLLM 0.35.
        env={**os.environ, **quiet, "VLLM_PLUGINS": ""},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr
    expected = finding.prints.strip().splitlines()
    printed = done.stdout.strip().splitlines()[-len(expected) :]
    assert (printed == expected) == (release in finding.seen_in), printed
