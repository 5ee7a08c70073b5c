"""What both devices share: arguments, guard bands, poison and the cache of builds."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from portproof.adapters import signals
from portproof.adapters.cuda import Kernels
from portproof.adapters.cuda._builds import cached
from portproof.adapters.signals import CannotCheck, Fault

IDIOMS = Kernels(Path(__file__).parent / "kernels" / "idioms.cu")
SCALARS = (True, -128, 65535, -(2**31), 2**40, 0.5, 0.1, None)


def echo(*scalars):
    call = IDIOMS.call("cpu")
    call.launch("echo", 1, 8, out := call.output(8, np.float64), *scalars)
    return call.result(out)().tolist()


def test_numbers_take_their_parameters_types():
    assert echo(*SCALARS) == [*SCALARS[:-1], 1]


@pytest.mark.parametrize(
    ("index", "value", "error", "message"),
    [
        (3, 2**31, OverflowError, "argument 5 of echo is 2147483648, but must be of type int32"),
        (2, -1, OverflowError, "uint16"),
        (3, 1.0, Fault, "argument 5 is 1.0, but must be of type int32"),
        (5, 1, Fault, "argument 7 is 1, but must be of type float32"),
        (4, np.zeros(1), Fault, "argument 6 is an array"),
        (7, 0, Fault, "must be an array or None"),
        (7, [1], Fault, "must be an array or None"),
    ],
)
def test_an_argument_that_does_not_fit_is_refused(index, value, error, message):
    with pytest.raises(error, match=message):
        echo(*SCALARS[:index], value, *SCALARS[index + 1 :])


@pytest.mark.parametrize(
    ("kernel", "grid", "block", "message"),
    [
        ("fill", 0, 1, "its grid is"),
        ("fill", (1, 65536), 1, "its grid is"),
        ("fill", 1, (1, 1, 65), "its block is"),
        ("fill", 1, (64, 32), "2048 threads"),
        ("fill", (1, 1, 1, 1), 1, "one to three sizes"),
        ("fill", 1, (43, 3), "__launch_bounds__ allow 128 threads"),
        ("reverse", 1, 1, "argument 2 is 0, but must be an array"),
        ("exchange", 1, 1, "takes 1 arguments, and was given 2"),
        ("never_launched", 1, 1, "no extern .* never_launched; it has add_pairs, agree"),
    ],
)
def test_a_launch_that_a_gpu_would_reject_is_a_fault(kernel, grid, block, message):
    with pytest.raises(Fault, match=message):
        IDIOMS.call("cpu").launch(kernel, grid, block, None, 0)


def test_outputs_start_out_poisoned_and_aligned():
    call = IDIOMS.call("cpu")
    for dtype in ("float16", "bfloat16", "float32"):
        assert np.isnan(call.output(3, dtype).astype(np.float32)).all()
    ids = call.output((2, 3), "int32")
    assert (ids < -(2**30)).all()
    assert ids.ctypes.data % 256 == 0


def test_a_bool_that_is_never_written_does_not_pass_for_true():
    call = IDIOMS.call("cpu")
    call.launch("fill", 1, 3, out := call.output(4, "bool"), 0)
    with pytest.raises(Fault, match=r"no kernel wrote part of output 1 \(bool\[4\]\)"):
        call.result(out)()


def test_a_view_of_an_output_may_be_written_unless_it_is_strided():
    call = IDIOMS.call("cpu")
    out = call.output(4, "uint8")
    out[:] = 0
    call.launch("fill", 1, 2, out[2:], 0)
    assert out.tolist() == [0, 0, 1, 1]
    with pytest.raises(Fault, match="contiguous"):
        call.launch("fill", 1, 2, out[::2], 0)


def test_a_kernel_refuses_through_a_flag():
    call = IDIOMS.call("cpu")
    flag = call.refusal("no good")
    assert call.result(1)() == 1
    call.launch("fill", 1, 1, flag, 0)
    with pytest.raises(ValueError, match="no good"):
        call.result(1)()


def test_a_timed_call_has_no_guard_bands():
    with signals.timed():
        timed = IDIOMS.call("cpu").output(1, "uint8")
    assert timed.base.nbytes < 1024 < IDIOMS.call("cpu").output(1, "uint8").base.nbytes


def test_an_edited_header_is_rebuilt(tmp_path):
    source = tmp_path / "k.cu"
    source.write_text('#include "n.cuh"\nextern "C" __global__ void k(int* out) { *out = N; }')
    for number in (1, 2):
        (tmp_path / "n.cuh").write_text(f"#define N {number}")
        call = Kernels(source).call("cpu")
        call.launch("k", 1, 1, out := call.output(1, "int32"))
        assert out[0] == number


def test_a_build_that_is_cut_short_leaves_nothing(tmp_path, monkeypatch):
    def interrupted(path):
        path.write_text("half")
        raise KeyboardInterrupt

    monkeypatch.setenv("PORTPROOF_CACHE", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        cached(".so", ["key"], interrupted)
    assert not list((tmp_path / "kernels").iterdir())
    assert cached(".so", ["key"], lambda path: path.write_text("whole")).read_text() == "whole"
    assert cached(".so", ["key"], interrupted).read_text() == "whole"


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(CannotCheck, match=r"no kernel file .*absent\.cu"):
        Kernels(tmp_path / "absent.cu").call("cpu")


def test_emulation_imports_neither_torch_nor_cuda():
    code = (
        "import sys; from portproof.adapters.cuda import ops;"
        "begin = lambda: ops._kernels('salm_tokens').call('cpu');"
        "print(ops.salm_tokens(begin, 16000, None)(), {'torch', 'cuda'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "13 set()\n"
