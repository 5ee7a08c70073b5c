"""`portproof check cuda` as a user runs it: whole, without its tools, and with planted defects."""

import ctypes.util
import shutil
import venv
from pathlib import Path

import numpy
import pytest
from helpers import ROOT, check

from portproof.adapters.cuda import ops
from portproof.conformance.files.userfiles import read_toml

OPS = {entry.op for entry in ops.BACKEND.entries}
EXAMPLE = ROOT / "examples" / "cuda_kernel"
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
DEFECTS = read_toml(ROOT / "tests" / "cuda" / "defects.toml")


@pytest.mark.cuda
def test_every_op_passes_emulated(tmp_path):
    ran = check("cuda", "--strict", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
    passed = [row for row in ran.rows if row["verdict"] == "pass"]
    assert {row["op"] for row in passed} == OPS
    assert {(row["ran_on"], row["declined"]) for row in passed} == {("emulated", 0)}
    assert ran.row("embed_codes.replays-in-a-graph")["skip"] == "needs-gpu"


@pytest.mark.cuda
@pytest.mark.parametrize("kind", DEFECTS)
def test_a_planted_defect_breaks_a_clause(tmp_path, kind):
    defect = DEFECTS[kind]
    path = shutil.copytree(ops.KERNELS, tmp_path / "kernels") / defect["file"]
    assert path.read_text().count(defect["text"]) == 1
    path.write_text(path.read_text().replace(defect["text"], defect["planted"]))
    flags = ("--op", defect["clause"].partition(".")[0], "--clause", defect["clause"])
    variables = {**NO_GPU, "PORTPROOF_CUDA_KERNELS": str(path.parent)}
    ran = check("cuda", *flags, "--no-shrink", "--strict", cwd=tmp_path, env=variables)
    assert ran.code == 1, ran.text
    row = ran.row(defect["clause"])
    failure = row["failure"]
    assert row["ran_on"] == "emulated"
    assert defect["says"] in failure["message"] if "says" in defect else failure["kind"] == "wrong"


def test_the_example_passes(tmp_path):
    ran = check(EXAMPLE / "port.py", "--strict", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
    assert ran.row("backtrack_beams.matches-reference")["ran_on"] == "emulated"


def test_a_kernel_that_does_not_compile_is_not_checked(tmp_path):
    source = shutil.copytree(EXAMPLE, tmp_path / "port") / "backtrack.cu"
    source.write_text(source.read_text().replace("int slot =", "int slit ="))
    ran = check(source.with_name("port.py"), cwd=tmp_path, env=NO_GPU)
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert "'slot' was not declared" in ran.text


def test_asking_for_a_gpu_that_is_not_there(tmp_path):
    ran = check("cuda", "--device", "cuda", cwd=tmp_path, env=NO_GPU)
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert ("no device" if ctypes.util.find_library("cuda") else "libcuda.so.1") in ran.text


def test_no_compiler(tmp_path):
    ran = check("cuda", cwd=tmp_path, env={**NO_GPU, "PORTPROOF_CXX": "no-such-g++"})
    assert (ran.code, ran.with_verdict("pass")) == (3, [])
    assert "no-such-g++, which is not on PATH. Install GCC" in ran.text


def test_an_environment_without_portproof_will_do(tmp_path):
    venv.create(tmp_path / "bare", symlinks=True)
    (packages,) = (tmp_path / "bare").glob("lib/python*/site-packages")
    for part in Path(numpy.__file__).parents[1].glob("numpy*"):
        (packages / part.name).symlink_to(part)
    ran = check(f"cuda@{tmp_path / 'bare'}", "--op", "salm_tokens", cwd=tmp_path, env=NO_GPU)
    assert ran.code == 0, ran.text
