"""As much of the GPU's path as runs without one: the real compiler, and the real launcher."""

import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

from portproof.adapters.cuda import _cubin, _nvrtc, ops
from portproof.adapters.cuda.emulator.library import Library
from portproof.adapters.signals import CannotCheck

pytestmark = pytest.mark.cuda

HERE = Path(__file__).parent
OURS = sorted(ops.KERNELS.glob("*.cu"))
EXAMPLE = HERE.parents[1] / "examples" / "cuda_kernel" / "backtrack.cu"
IDIOMS = HERE / "kernels" / "idioms.cu"


def test_every_op_has_a_kernel_file():
    assert {path.stem for path in OURS} == {entry.op for entry in ops.BACKEND.entries}


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90", "sm_100"])
@pytest.mark.parametrize("source", [*OURS, EXAMPLE], ids=lambda path: path.stem)
def test_kernels_compile_with_no_spills_and_take_what_the_emulator_passes(source, architecture):
    cubin, log = _nvrtc.compile_file(source, architecture, "--ptxas-options=-v")
    assert "warning" not in log
    frames = re.findall(
        r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill", log
    )
    assert set(frames) == {("0", "0", "0")}

    # The emulator refuses a launch that does not fit its signatures, which g++ worked out.
    emulated = Library(source)
    assert {
        kernel: [struct.calcsize(letters[0]) for letters in parameters]
        for kernel, parameters in _cubin.parameters(cubin).items()
    } == {
        kernel: list(map(struct.calcsize, emulated.signature(kernel))) for kernel in emulated._names
    }


def test_a_mistake_shows_the_compilers_message(tmp_path):
    source = tmp_path / "my kérnel.cu"
    source.write_text('extern "C" __global__ void k(int* out) {\n*outt = 1; }', "utf-8-sig")
    with pytest.raises(CannotCheck, match=r'(?s)sm_90.*cu\(2\): error: identifier "outt"'):
        _nvrtc.cubin(source, "sm_90")


def test_an_edited_header_is_recompiled(tmp_path):
    folder = tmp_path / "my kérnels"
    folder.mkdir()
    source = folder / "k.cu"
    source.write_text('#include "t.cuh"\nextern "C" __global__ void k(T value) {}')
    for name, letters in ("int", "iIf"), ("short", "hH"):
        (folder / "t.cuh").write_text(f"using T = {name};", "utf-8-sig")
        assert _cubin.parameters(_nvrtc.cubin(source, "sm_90")) == {"k": [letters]}


def test_the_launcher_on_a_mock_driver(tmp_path):
    for source in (*OURS, IDIOMS):
        _nvrtc.cubin(source.absolute(), "sm_90")
    build = ["gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", HERE / "mock_libcuda.c"]
    subprocess.run([*build, "-ldl", "-o", tmp_path / "libcuda.so.1"], check=True)
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:portproof", HERE / "on_mock_driver.py"],
        env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
