"""Each snippet on the findings page, run in a release that it says is affected."""

import os
import subprocess

import pytest

from portproof.adapters.backend import bundled
from portproof.adapters.host.environments import build
from portproof.adapters.host.versions import in_range
from portproof.adapters.transformers import DEFAULT_VERSION as TRANSFORMERS
from portproof.adapters.vllm import DEFAULT_VERSION as VLLM
from portproof.conformance.known import findings_page

pytestmark = pytest.mark.upstream

SOURCE = "PORTPROOF_TENSORRT_LLM"
#: For each package, its backend and the releases to try. A snippet runs in the first affected.
RELEASES = {
    "transformers": (
        "transformers",
        [TRANSFORMERS, "4.46.3", "4.26.1", "4.27.0", "4.51.3", "4.53.3", "4.57.6"],
    ),
    "vllm": ("vllm", [VLLM, "0.33.0", "0.35.0"]),
    "vllm-omni": ("vllm", [None]),
    "nemo-toolkit": ("vllm", [None]),
    "moshi": ("moshi", [None]),
    "openvino": ("openvino", [None]),
    "tensorrt-llm": ("torch", [None]),
}


@pytest.mark.parametrize("finding", findings_page.bundled()[0], ids=lambda finding: finding.id)
def test_it_prints_what_the_page_says(finding, tmp_path):
    folder = os.environ.get(SOURCE) if finding.package == "tensorrt-llm" else tmp_path
    if not folder:
        pytest.skip(f"set {SOURCE} to a checkout of TensorRT-LLM 1.2")
    backend, releases = RELEASES[finding.package]
    affected = [v for v in releases if v is None or in_range(v, finding.versions or "")]
    assert affected, f"add a release in {finding.versions} to RELEASES"
    python = build(backend, bundled(backend).pins(affected[0]), print)

    script = tmp_path / "snippet.py"
    script.write_text(finding.snippet, "utf-8")
    quiet = dict.fromkeys(["HF_HUB_OFFLINE", "DO_NOT_TRACK", "VLLM_NO_USAGE_STATS"], "1")
    done = subprocess.run(
        [python, "-I", script],
        cwd=folder,
        env={**os.environ, **quiet},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=1200,
    )
    assert done.returncode == 0, done.stderr
    expected = finding.prints.strip().splitlines()
    assert done.stdout.strip().splitlines()[-len(expected) :] == expected
