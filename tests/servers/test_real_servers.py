"""`vllm serve` on a CPU and `llama-server`, each serving the tiny Qwen2.5-VL on loopback."""

import os
import shutil
from pathlib import Path

import pytest
from helpers import check, portproof
from servers import real_servers

from portproof.adapters.vllm import engine

pytestmark = pytest.mark.servers
PATIENT = ("--timeout", "300")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served")
    ran = portproof("tiny", "qwen2_5_vl", "--out", "tiny", cwd=folder)
    assert ran.code == 0, ran.text
    return folder


@pytest.fixture(scope="module")
def vllm(home):
    (home / "extension").mkdir()
    shutil.copy(Path(__file__).with_name("planted.py"), home / "extension")
    path = os.pathsep.join([str(home / "extension"), engine.environment()["PYTHONPATH"]])
    env = {"PYTHONPATH": path, "PLANTED_FAULT": str(home / "fault"), "VLLM_API_KEY": "the-key"}
    flags = ("--max-model-len", "8192", "--worker-extension-cls", "planted.Extension")
    with real_servers.vllm(home / "tiny", home / "vllm.log", *flags, env=env) as address:
        yield address


def served(address, home, *flags, model="tiny"):
    env = {"PORTPROOF_API_KEY": "the-key"}
    return check(address, "--model", model, *PATIENT, *flags, cwd=home, env=env)


def test_vllm_has_only_known_defects(home, vllm):
    ran = served(vllm, home)
    assert ran.code == 0, ran.text
    assert "vllm-one-frame-video-is-a-500" in ran.text and "the-key" not in ran.text
    assert len(ran.with_verdict("pass")) + len(ran.with_verdict("known")) == 11
    assert not any(row["declined"] for row in ran.rows)


def test_a_fault_in_vllms_engine_fails(home, vllm):
    (home / "fault").touch()
    ran = served(vllm, home, "--clause", "generate.same-after-a-resize")
    (home / "fault").unlink()
    assert (ran.code, "logprobs are off from new token 1" in ran.text) == (1, True), ran.text
    assert "It comes from the resize" not in ran.text


def test_llama_cpp_is_right_but_for_letterboxing(home):
    from servers import ggufs

    assert real_servers.LLAMA_SERVER, "llama-server is not on PATH; .ci/run installs it"
    files = ggufs.convert(home / "tiny", home)
    with real_servers.llama_cpp(*files, home / "llama.log") as address:
        # It lies so near the bound for float32 that another CPU's rounding might cross that.
        flags = ("--op", "generate", "--no-shrink", "--engine-arg", "dtype=bfloat16")
        ran = served(address, home, *flags)
    assert ran.code == 1, ran.text
    # Its pictures need no resize.
    assert ran.row("ignores-earlier-requests")["verdict"] == "pass", ran.text
    assert "(letterboxed)" in ran.row("same-after-a-resize")["failure"]["message"]
    assert ran.row("not-its-neighbours-answer")["verdict"] == "pass"
