"""As much of the GPU's path as runs without one: the real compiler, and the real launcher."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from portproof.adapters.cuda import _cubin, _nvrtc, ops
from portproof.adapters.cuda._arguments import flatten
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator.library import Library
from portproof.adapters.signals import CannotCheck

pytestmark = pytest.mark.cuda

HERE = Path(__file__).parent
OURS = sorted(ops.KERNELS.glob("*.cu"))
EXAMPLE = HERE.parents[1] / "examples" / "cuda_kernel" / "backtrack.cu"
IDIOMS = HERE / "kernels" / "idioms.cu"
SHIPPED = Source(HERE / "kernels/shipped.cu", (HERE / "kernels/include",), (("OFFSET", "7"),))


def test_every_op_has_a_kernel_file():
    assert {path.stem for path in OURS} == {entry.op for entry in ops.BACKEND.entries}


@pytest.mark.parametrize("architecture", ["sm_80", "sm_90", "sm_100"])
@pytest.mark.parametrize("source", [*OURS, EXAMPLE], ids=lambda path: path.stem)
def test_kernels_compile_with_no_spills_and_take_what_the_emulator_passes(source, architecture):
    cubin, _, log = _nvrtc.compile_file(Source(source), architecture, extra=["--ptxas-options=-v"])
    assert "warning" not in log
    frames = re.findall(
        r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill", log
    )
    assert set(frames) == {("0", "0", "0")}

    # The emulator refuses a launch that does not fit its signatures, which g++ worked out.
    emulated = Library(Source(source))
    assert {
        kernel: [size for _, size in parameters]
        for kernel, parameters in _cubin.parameters(cubin).items()
    } == {
        kernel: [slot.size for slot in function.signature.parameters]
        for kernel, function in emulated.functions.items()
    }


def test_a_mistake_shows_the_compilers_message(tmp_path):
    source = tmp_path / "my kérnel.cu"
    source.write_text('extern "C" __global__ void k(int* out) {\n*outt = 1; }', "utf-8-sig")
    with pytest.raises(CannotCheck, match=r'(?s)sm_90.*cu\(2\): error: identifier "outt"'):
        _nvrtc.cubin(Source(source), "sm_90")


def test_an_edited_header_is_recompiled(tmp_path):
    folder = tmp_path / "my kérnels"
    folder.mkdir()
    source = folder / "k.cu"
    source.write_text('#include "t.cuh"\nextern "C" __global__ void k(T value) {}')
    for name, parameter in ("int", ("iIf", 4)), ("short", ("hH", 2)):
        (folder / "t.cuh").write_text(f"using T = {name};", "utf-8-sig")
        assert _cubin.parameters(_nvrtc.cubin(Source(source), "sm_90")[0]) == {"k": [parameter]}


def test_the_emulator_takes_the_same_cub_and_cooperative_groups_as_nvidias_compiler():
    """Both build the file whose emulated results test_shipped.py holds against NumPy."""
    image, symbol = _nvrtc.cubin(SHIPPED, "sm_90", Wanted("engine::blocks<96>"))
    assert symbol in _cubin.parameters(image)


def test_the_launcher_on_a_mock_driver(tmp_path):
    for path in (*OURS, IDIOMS):
        _nvrtc.cubin(Source(path.absolute()), "sm_90")
    params = dict.fromkeys(["flag", "in", "out"]) | {"range": {"count": 0}, "weights": [0]}
    described = Wanted("engine::describe", fields=flatten([0, params])[2])
    for wanted in (None, Wanted("engine::walk<float, OFFSET>"), described):
        _nvrtc.cubin(SHIPPED, "sm_90", wanted)
    environment = runpy.run_path(HERE / "mock_gpu.py")["build"](tmp_path)
    runtime = ["-Wl,-soname,libmockrt.so", HERE / "mock_libcudart.c", tmp_path / "libcuda.so.1"]
    subprocess.run(
        ["gcc", "-shared", "-fPIC", *runtime, "-o", tmp_path / "libmockrt.so"], check=True
    )
    environment.update(NVCC_APPEND_FLAGS="-cudart none -lmockrt", LIBRARY_PATH=str(tmp_path))
    command = ["-m", "pytest", "-q", "-p", "no:portproof", "-o", f"pythonpath={HERE}"]
    done = subprocess.run(
        [sys.executable, *command, HERE / "on_mock_driver.py"],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
