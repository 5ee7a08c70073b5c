"""Triton ports: interpreted with no variable set, with the bounds of each access checked."""

import sys
from pathlib import Path

import pytest
from helpers import ROOT, check, run, write_port

pytestmark = pytest.mark.cuda

EXAMPLE = ROOT / "examples" / "triton_kernel" / "port.py"


@pytest.fixture(autouse=True)
def no_gpu_and_no_variable(monkeypatch):
    monkeypatch.delenv("TRITON_INTERPRET", raising=False)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")


def test_the_example_passes(tmp_path):
    ran = check(EXAMPLE, "--strict", cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert ran.row("accept_draft_ids.matches-reference")["ran_on"] == "emulated"


def test_the_example_fails_with_a_mask_removed(tmp_path):
    """Its answers are still right, since it never uses what it reads past the end."""
    before, mask, after = EXAMPLE.read_text().partition(", mask=steps < drafted, other=-1")
    assert mask
    clause = "accept_draft_ids.matches-reference"
    ran = check(
        write_port(tmp_path, before + after), "--clause", clause, "--no-shrink", cwd=tmp_path
    )
    assert ran.code == 1, ran.text
    message = ran.row(clause)["failure"]["message"]
    assert "reads out of bounds, at element" in message
    assert "of draft_ids" in message
    assert f"(port.py:{len(before.splitlines())})" in message


def test_kernels_in_the_interpreter():
    ran = run([sys.executable, "-m", "pytest", Path(__file__).with_name("triton_kernels.py")], ROOT)
    assert ran.code == 0, ran.text
