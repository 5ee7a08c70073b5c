"""vLLM's real engine on tiny checkpoints, and the stand-ins with which it runs on a CPU."""

import json
from pathlib import Path

import pytest
from helpers import check, run

from portproof.adapters.backend import bundled
from portproof.adapters.process.host.environments import build
from portproof.adapters.vllm.engine import environment

pytestmark = pytest.mark.upstream

#: Between them: M-RoPE and video, a delta net and experts, attention both ways, and audio.
FAMILIES = ("qwen3_5_moe", "gemma3", "qwen2_audio")


def test_a_handful_of_families_through_the_real_engine(tmp_path):
    models = [f"--model={name}" for name in FAMILIES]
    ran = check("vllm", *models, "--op=generate", "--device=cpu", "--jobs=1", cwd=tmp_path)
    assert ran.code == 0, ran.text
    for name in FAMILIES:
        for clause in ("matches-reference", "same-from-warm-caches", "finds-the-beams"):
            row = ran.row(clause, model=name)
            assert (row["verdict"], row["ran_on"]) == ("pass", "emulated"), ran.text
            assert any("stand-ins" in note for note in row["notes"])
    assert ran.row("ends", model="gemma3")["verdict"] == "known"


def test_the_stand_ins_agree_with_the_real_kernels(tmp_path):
    python = build("vllm", bundled("vllm").pins(None), print)
    ran = run([python, Path(__file__).with_name("vllm_stand_ins.py")], tmp_path, environment())
    assert ran.code == 0, ran.text
    found = json.loads(next(line for line in ran.text.splitlines() if line.startswith("{")))
    assert len(found["differences"]) == 12
    assert max(found["differences"].values()) < 1e-5, found
    assert min(effect for name, effect in found["effects"].items() if name != "causal") > 0.01
