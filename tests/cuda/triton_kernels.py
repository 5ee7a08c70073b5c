"""Tests with Triton set up as in a worker. test_triton.py runs them in a process of their own."""

import pytest

from portproof.adapters import signals
from portproof.adapters.process.worker.triton import await_import
from portproof.adapters.signals import CannotCheck, Fault

await_import("cpu")

import torch  # noqa: E402
import triton  # noqa: E402
import triton.language as tl  # noqa: E402
from triton.language.extra import libdevice  # noqa: E402
from triton.runtime import build  # noqa: E402


@triton.jit
def fetch(pointers):
    return tl.load(pointers)


@triton.jit
def touch(data, other, shift, HOW: tl.constexpr):
    at = tl.arange(0, 4) + shift
    if HOW == "load":
        fetch((data + at)[:, None] + tl.zeros((4, 2), tl.int32))
    elif HOW == "store":
        tl.store(data + at, 1)
    elif HOW == "add":
        tl.atomic_add(data + at, 1)
    elif HOW == "swap":
        tl.atomic_cas(data + shift + 3, 0, 1)
    elif HOW == "block":
        tl.load(tl.make_block_ptr(data, (4,), (1,), (shift,), (4,), (0,)))
    elif HOW == "either":
        tl.load(tl.where(at < 1, other, data) + at)


@pytest.mark.parametrize("how", ["load", "store", "add", "swap", "block", "either"])
def test_each_kind_of_access_is_held_to_its_bounds(how):
    data, other = torch.zeros(4, dtype=torch.int32), torch.zeros(4, dtype=torch.int32)
    signals.take_places()
    touch[(1,)](data, other, 0, how)
    assert signals.take_places() == {"emulated"}
    says = (
        r"touch: program \(0, 0, 0\) .* at element 4 of data, which has 4 \(triton_kernels.py:\d+"
    )
    with pytest.raises(Fault, match=says):
        touch[(1,)](data, other, shift=1, HOW=how)


def test_a_pointer_may_not_stray_into_another_argument():
    data, other = torch.zeros(4, dtype=torch.int32), torch.zeros(4, dtype=torch.int32)
    line = fetch.fn.__code__.co_firstlineno + 2
    with pytest.raises(Fault, match=rf"of data, which has 4 \(triton_kernels.py:{line}, from"):
        touch[(1,)](data, other, (other.data_ptr() - data.data_ptr()) // 4, "load")


def test_a_view_may_reach_the_rest_of_its_storage():
    data = torch.zeros(8, dtype=torch.int32)
    touch[(1,)](data[4:6], data, -4, "store")
    assert data.tolist() == [1] * 4 + [0] * 4


@triton.jit
def through_a_table(table, out):
    tl.store(out, tl.load(tl.load(table).to(tl.pointer_type(tl.float32)) + 1))


def test_a_table_of_addresses_may_name_any_tensor():
    data, out = torch.tensor([1.0, 2.0]), torch.zeros(1)
    through_a_table[(1,)](torch.tensor([data.data_ptr()]), out)
    assert out.item() == 2


@triton.jit
def compute(first, second, out, HOW: tl.constexpr):
    at = tl.arange(0, 256)
    a, b = tl.load(first + at), tl.load(second + at)
    if HOW == "sum":
        c = tl.where(a < b, a + b, -a * 3.0)
    elif HOW == "narrow":
        c = a.to(tl.float32) * b.to(tl.float32)
    elif HOW == "tanh":
        c = libdevice.tanh(a.to(tl.float32))
    elif HOW == "j0":
        c = libdevice.j0(a.to(tl.float32))
    elif HOW == "scan":
        c = tl.associative_scan(a, 0, add)
    elif HOW == "ptx":
        c = tl.inline_asm_elementwise("mov.b16 $0, $1;", "=h,h", [a], tl.bfloat16, True, 1)
    else:
        c = tl.arange(0, 3)
    tl.store(out + at, c)


@triton.jit
def add(a, b):
    return a + b


A, B = torch.randn((2, 256), generator=torch.Generator().manual_seed(0)).bfloat16()


@pytest.mark.parametrize(
    ("how", "expected"),
    [("sum", torch.where(A < B, A + B, -A * 3)), ("narrow", A * B), ("tanh", A.tanh())],
)
def test_bfloat16_and_libdevice_give_torchs_values(how, expected):
    compute[(1,)](A, B, out := torch.empty_like(A), how)
    assert torch.equal(out, expected)


@pytest.mark.parametrize(("how", "says"), [("j0", "j0"), ("scan", "scans"), ("ptx", "inline_asm")])
def test_what_the_interpreter_lacks_is_no_verdict(how, says):
    with pytest.raises(CannotCheck, match=rf"cannot run compute \(triton_kernels.py:\d+\).*{says}"):
        compute[(1,)](A, B, torch.empty_like(A), how)


def test_a_mistake_in_a_kernel_is_the_ports():
    with pytest.raises(triton.TritonError, match="power of 2"):
        compute[(1,)](A, B, torch.empty_like(A), "mistake")


@triton.autotune([triton.Config({"BLOCK": 2}), triton.Config({"BLOCK": 4})], key=["size"])
@triton.jit
def tuned(out, size, BLOCK: tl.constexpr):
    tl.store(out + tl.arange(0, BLOCK), BLOCK)


def test_each_configuration_is_run_and_wins_for_some_key():
    out, winners = torch.zeros(4), set()
    for size in range(16):
        tuned[(1,)](out, size)
        winners.add(out[0].item())
    assert winners == {2, 4}
    with pytest.raises(Fault, match="at element 2 of out"):
        tuned[(1,)](torch.zeros(2), 16)


def test_a_missing_compiler_is_no_verdict_even_if_the_backend_catches_it(monkeypatch, tmp_path):
    monkeypatch.delenv("CC", raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))
    with pytest.raises(CannotCheck, match="takes a C compiler"), signals.unobstructed():
        try:
            build.compile_module_from_src("", "launcher")
        except Exception:
            raise RuntimeError("the engine did not start") from None
