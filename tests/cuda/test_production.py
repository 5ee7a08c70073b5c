"""A kernel file with an engine's baggage is checked unchanged, and its defects are still found."""

import shutil
from pathlib import Path

import pytest
from helpers import check

pytestmark = pytest.mark.cuda

FOLDER = Path(__file__).parent / "kernels" / "production"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_it_passes_unchanged(tmp_path):
    ran = check(FOLDER / "port.py", "--strict", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
    assert ran.row("matches-reference")["ran_on"] == "emulated"


def changed(folder, *changes):
    source = shutil.copytree(FOLDER, folder / "port") / "accept.cu"
    for text, planted in changes:
        assert source.read_text().count(text) == 1
        source.write_text(source.read_text().replace(text, planted))
    return check(source.with_name("port.py"), "--no-shrink", cwd=folder, env=NO_GPU)


def failures(ran, verdict):
    return [row["failure"] for row in ran.rows if row["verdict"] == verdict]


def test_it_fails_with_a_barrier_removed(tmp_path):
    ran = changed(tmp_path, ("__syncthreads();  // The length is final.", ""))
    assert ran.code == 1, ran.text
    assert any("no barrier between" in failure["message"] for failure in failures(ran, "fail"))
