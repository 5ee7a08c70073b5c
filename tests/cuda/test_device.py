"""`--device cuda:N`, on the mock driver's two GPUs."""

import json
import runpy
from pathlib import Path

import pytest
from helpers import check

PORT = """
import os
from portproof.reference.chunk_spans import chunk_spans

assert os.environ["CUDA_VISIBLE_DEVICES"] in ("1", "2"), "it could have used another GPU"
"""
FLAGS = ("port.py", "--clause", "chunk_spans.refuses*")


@pytest.fixture
def mock(tmp_path, monkeypatch):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    (tmp_path / "port.py").write_text(PORT)
    built = runpy.run_path(Path(__file__).with_name("mock_gpu.py"))["build"](tmp_path)
    return {"LD_LIBRARY_PATH": built["LD_LIBRARY_PATH"]}


@pytest.mark.parametrize(("device", "shown"), [("cuda:1", None), ("cuda:2", "0,5, 1")])
def test_the_worker_sees_only_the_gpu_that_was_chosen(tmp_path, mock, device, shown):
    variables = {**mock, "CUDA_VISIBLE_DEVICES": shown} if shown else mock
    ran = check(*FLAGS, "--device", device, cwd=tmp_path, env=variables)
    assert ran.code == 0, ran.text
    (backend,) = json.loads((ran.out / "results.json").read_text())["backends"]
    assert (backend["device"], backend["gpu"]) == ("cuda", "Mock 1")


def test_a_gpu_that_is_not_there_is_not_replaced_by_another(tmp_path, mock):
    ran = check(*FLAGS, "--device", "cuda:2", cwd=tmp_path, env=mock)
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert "--device cuda:2 found no GPU" in ran.text


def test_a_misspelt_device(tmp_path):
    ran = check("--device", "cuda:one", cwd=tmp_path)
    assert ran.code == 2
    assert "cuda:N" in ran.text


def test_auto_does_not_pass_over_a_gpu_that_torch_cannot_use(tmp_path, mock):
    (tmp_path / "torch.py").write_text(
        "import types\n__version__ = '0+cpu'\ncuda = types.SimpleNamespace(is_available=bool)\n"
        "class Tensor: pass\n"
    )
    (tmp_path / "port.py").write_text(
        "from portproof.reference.chunk_spans import chunk_spans\nARRAYS = 'device'\n"
    )
    ran = check(*FLAGS, cwd=tmp_path, env=mock)
    assert (ran.code, ran.with_verdict("pass")) == (3, []), ran.text
    assert "torch 0+cpu cannot use the GPU" in ran.text
    assert "--device cpu" in ran.text
    assert check(*FLAGS, cwd=tmp_path, env={**mock, "CUDA_VISIBLE_DEVICES": ""}).code == 0


def test_a_port_that_emulates_does_not_pass_for_a_run_on_the_gpu(tmp_path, mock):
    (tmp_path / "port.py").write_text(
        "from portproof.adapters.signals import ran_on\n"
        "from portproof.reference.chunk_spans import chunk_spans as spans\n"
        "def chunk_spans(**case): return ran_on('emulated') or spans(**case)\n"
    )
    ran = check(*FLAGS, "--device", "cuda", cwd=tmp_path, env=mock)
    assert (ran.code, "in an emulator, and not on the GPU" in ran.text) == (3, True), ran.text
