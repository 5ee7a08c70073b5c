"""A whole checkout of TensorRT-LLM 1.0.0, which `PORTPROOF_TENSORRT_LLM` names."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import ROOT, check, portproof, run

from portproof.adapters.process.host.environments import interpreter
from portproof.adapters.process.host.target import parse_target

TREE = os.environ.get("PORTPROOF_TENSORRT_LLM")
pytestmark = [
    pytest.mark.upstream,
    pytest.mark.skipif(not TREE, reason="set PORTPROOF_TENSORRT_LLM to a checkout of 1.0.0"),
]
FAMILIES = ("qwen2_vl", "qwen2_5_vl", "llava_next", "mistral3", "gemma3", "llama4")
OWN, PILE = "each-pass-has-its-own-mask", "mask-plans-do-not-pile-up"


def test_its_steps_exit_0_and_show_the_swapped_sides(tmp_path):
    ran = check("tensorrt-llm", "--source", TREE, cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert len({clause.partition(".")[0] for clause in ran.with_verdict("pass")}) >= 7
    swapped = ran.row("llava_next_image_tokens.matches-reference", entry="engine-runner")
    assert swapped["verdict"] == "known" and "trtllm-llava-next-swaps-sides" in str(swapped)
    assert {ran.row(clause)["verdict"] for clause in (OWN, PILE)} == {"pass"}
    assert "stand-ins for FlashInfer" in str(ran.row(OWN))


def test_six_families_pass_counts_ids_and_values(tmp_path):
    models = (f"--model={family}" for family in FAMILIES)
    ran = check("tensorrt-llm", "--source", TREE, *models, cwd=tmp_path)
    assert ran.code == 0, ran.text
    for op in ("image_tokens", "image_values"):
        rows = (row for row in ran.rows if row["clause"].startswith(f"{op}."))
        assert {row["model"] for row in rows if row["verdict"] == "pass"} == set(FAMILIES)


def test_the_calls_to_llm_fit_its_signatures(tmp_path):
    assert portproof("tiny", "gemma3", "--out", "tiny", cwd=tmp_path).code == 0
    python, _ = interpreter(parse_target("tensorrt-llm", source=TREE), print)
    script = Path(__file__).with_name("tensorrt_llm_signatures.py")
    ran = run([python, script, TREE, "tiny"], tmp_path, {"PYTHONPATH": str(ROOT / "src")})
    assert ran.text.endswith("the calls fit\n"), ran.text


def test_without_its_flush_of_stale_plans_it_fails(tmp_path):
    """This is how the plan cache was before NVIDIA/TensorRT-LLM#6163."""
    package = shutil.copytree(Path(TREE, "tensorrt_llm"), tmp_path / "tensorrt_llm")
    shutil.copy(Path(TREE, "requirements.txt"), tmp_path)
    path = package / "_torch/attention_backend/flashinfer.py"
    flush = "if plan_params.attention_mask_data is None:"
    assert path.read_text().count(flush) == 1
    path.write_text(path.read_text().replace(flush, "if True:"))
    ran = check("tensorrt-llm", "--source", tmp_path, "--op", "image_attention_mask", cwd=tmp_path)
    assert ran.with_verdict("fail") == [f"image_attention_mask.{name}" for name in (OWN, PILE)]
    assert "past the mask's end" in ran.row(OWN)["failure"]["message"]
