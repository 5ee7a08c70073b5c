"""A whole checkout of TensorRT-LLM 1.0.0, which `PORTPROOF_TENSORRT_LLM` names."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import check

TREE = os.environ.get("PORTPROOF_TENSORRT_LLM")
pytestmark = [
    pytest.mark.upstream,
    pytest.mark.skipif(not TREE, reason="set PORTPROOF_TENSORRT_LLM to a checkout of 1.0.0"),
]
OWN, PILE = "each-pass-has-its-own-mask", "mask-plans-do-not-pile-up"


def test_it_exits_0(tmp_path):
    ran = check("tensorrt-llm", "--source", TREE, cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert {ran.row(clause)["verdict"] for clause in (OWN, PILE)} == {"pass"}
    assert "stand-ins for FlashInfer" in str(ran.row(OWN))


def test_without_its_flush_of_stale_plans_it_fails(tmp_path):
    """This is how the plan cache was before NVIDIA/TensorRT-LLM#6163."""
    package = shutil.copytree(Path(TREE, "tensorrt_llm"), tmp_path / "tensorrt_llm")
    path = package / "_torch/attention_backend/flashinfer.py"
    flush = "if plan_params.attention_mask_data is None:"
    assert path.read_text().count(flush) == 1
    path.write_text(path.read_text().replace(flush, "if True:"))
    ran = check("tensorrt-llm", "--source", tmp_path, "--op", "image_attention_mask", cwd=tmp_path)
    assert ran.with_verdict("fail") == [f"image_attention_mask.{name}" for name in (OWN, PILE)]
    assert "past the mask's end" in ran.row(OWN)["failure"]["message"]
