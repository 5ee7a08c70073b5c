"""The GPU's launcher, with the real cuda-bindings and cubins, on a mock driver and CPU tensors.

test_nvrtc.py runs this file in a process of its own, because NVRTC crashes beside the mock. The
mock runs each launch in the emulator, with all memory open to it as on a GPU. None of this is a
GPU result.
"""

import ctypes
import functools
import itertools
import runpy
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import mock_gpu
import numpy as np
import pytest
import torch
from mock_gpu import STREAM

from portproof.adapters import signals
from portproof.adapters.backend import MAIN, MANY, resolve
from portproof.adapters.cuda import Kernels, _nvcc, _nvrtc, ops
from portproof.adapters.cuda._probe import Wanted
from portproof.adapters.cuda._source import Source
from portproof.adapters.cuda.emulator import library
from portproof.adapters.process.worker.binding import Binding
from portproof.adapters.signals import CannotCheck, Fault
from portproof.conformance.discovery import registry

HERE = Path(__file__).parent / "kernels"
IDIOMS = HERE / "idioms.cu"
SHIPPED = Kernels(HERE / "shipped.cu", include=HERE / "include", defines={"OFFSET": 7})
ENGINE = SimpleNamespace(**runpy.run_path(HERE.parents[2] / "examples" / "cuda_engine" / "port.py"))
ENTRIES = {(entry.op, entry.facet): entry for entry in ops.BACKEND.entries}
MOCK = ctypes.CDLL("libcuda.so.1")
ILLEGAL_ADDRESS, UNSUPPORTED_PTX_VERSION = 700, 222
Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint), ctypes.c_void_p, ctypes.c_void_p
)


@pytest.fixture(scope="module")
def emulated():
    """The emulator's function for each symbol of the GPU's code, or for part of a mangled one."""
    found = {}
    for path in (IDIOMS, *ops.KERNELS.glob("*.cu")):
        found.update(library.Library(Source(path)).functions)
    for part, kernels, name in [
        ("4walk", SHIPPED, "engine::walk<float, OFFSET>"),
        ("8describe", SHIPPED, "engine::describe"),
        ("15backtrackKernelIiLi32E", ENGINE.kernels, "engine::backtrackKernel<int, 32>"),
    ]:
        found[part] = library.Library(kernels._source, Wanted(name)).functions[name]
    return found


@pytest.fixture(autouse=True)
def gpu(monkeypatch, emulated):
    state = SimpleNamespace(events=[], status=0)

    @Callback
    def launch(symbol, shape, stream, parameters):
        state.events.append(("launch", MOCK.mock_device(), stream))
        name = symbol.decode()
        function = emulated.get(name) or next(
            function for part, function in emulated.items() if part[0].isdigit() and part in name
        )
        everything = ctypes.pointer(library._Buffer(b"memory", 0, 2**62, library._OUTPUT, 1, -1))
        grid, block = tuple(shape[:3]), tuple(shape[3:6])
        request = library._Launch(function.entry, parameters, grid, block, everything, 1)
        return state.status or function._library.loaded.portproof_launch(ctypes.byref(request))

    ctypes.c_void_p.in_dll(MOCK, "mock_launch").value = ctypes.cast(launch, ctypes.c_void_p).value
    patch = functools.partial(monkeypatch.setattr, raising=False)
    mock_gpu.install(patch, lambda index: state.events.append(("synchronize", index)))
    yield state  # Keeps the callback alive.
    assert MOCK.mock_device() == -1  # No context was left current.


def bound(op, facet=MAIN):
    entry = ENTRIES[op, facet]
    function = entry.load(resolve(entry.symbols[0]), "cuda")
    return Binding(function, device="cpu", tensors=entry.arrays != "numpy", symbol=None)


@pytest.mark.parametrize("name", [op for op, facet in ENTRIES if facet == MAIN])
@pytest.mark.parametrize("timed", [False, True])
def test_each_op_launches_on_the_current_stream_with_no_wait(gpu, monkeypatch, name, timed):
    monkeypatch.setattr(signals, "_timed", timed)
    op, binding = registry.op(name), bound(name)
    cases = list(itertools.islice(op.cases.fixed("quick"), 25))
    assert cases
    for case in cases:
        gpu.events.clear()
        signals.take_places()
        result = binding.bind(binding.convert(case))()
        assert set(gpu.events) == {("launch", 0, STREAM)}
        assert len(gpu.events) == 1 or case["step_ids"].shape[2] > 256
        gpu.events.clear()
        assert signals.take_places() == {"gpu"}
        op.compare(case, op.read(binding.collect(result)))
        assert gpu.events == [("synchronize", 0)]


def test_a_batch_of_clips_is_one_launch(gpu):
    lengths = np.array([0, 10, 11, 25])
    spans = bound("chunk_spans", MANY).function(lengths, 10, 2)()
    assert spans == [[[0, 0]], [[0, 10]], [[0, 11]], [[0, 10], [10, 20], [20, 25]]]
    assert bound("salm_tokens", MANY).function(lengths * 1280, None)().tolist() == [1, 10, 11, 25]
    assert gpu.events == [("launch", 0, STREAM), ("synchronize", 0)] * 2


def test_a_kernels_refusal_comes_back():
    with pytest.raises(ValueError, match="chunk is under 1"):
        bound("salm_tokens").function(1000, 0)()


def refuse(*arguments):
    raise CannotCheck("it does not compile")


def test_numbers_take_their_sizes_from_the_cubin(monkeypatch):
    scalars = (True, -128, 65535, -(2**31), 2**40, 0.5, 0.1)
    call = Kernels(IDIOMS).call("cuda")
    call.launch("echo", 1, 8, out := call.output(8, torch.float64), *scalars, None)
    assert call.result(out)().tolist() == [*scalars, 1]
    with pytest.raises(Fault, match="argument 2 is an array, but must be a value of 4 bytes"):
        call.launch("fill", 1, 1, out, out)
    with pytest.raises(Fault, match="takes 2 arguments"):
        call.launch("fill", 1, 1, out)
    monkeypatch.setattr(_nvrtc, "cubin", refuse)
    monkeypatch.setattr(_nvcc, "library", refuse)
    with pytest.raises(Fault, match="has no extern"):
        call.launch("absent", 1, 1)


@pytest.mark.parametrize(("first", "side"), [(-1, "before"), (1, "past")])
def test_guard_bands_catch_a_stray_write(first, side):
    call = Kernels(IDIOMS).call("cuda")
    call.launch("fill", 1, 3, out := call.output(3, "uint8"), first)
    with pytest.raises(Fault, match=rf"out of bounds, {side} output 1 \(uint8\[3\]\)"):
        call.result(out)()


def test_much_shared_memory_is_asked_for_and_strided_input_is_copied():
    call = Kernels(IDIOMS).call("cuda")
    strided = torch.arange(8, dtype=torch.int32)[::2]
    call.launch("reverse", 1, 4, strided, out := call.output(4, "int32"), shared_bytes=100_000)
    assert call.result(out)().tolist() == [6, 4, 2, 0]


def test_a_cuda_error_is_fatal_at_the_launch_or_after_it(gpu, monkeypatch):
    def fail(index):
        raise RuntimeError("CUDA error: misaligned address\nFor debugging consider...")

    gpu.status = ILLEGAL_ADDRESS
    call = Kernels(IDIOMS).call("cuda")
    with pytest.raises(Fault, match=r"fill<<<.*CUDA_ERROR_ILLEGAL_ADDRESS") as at_launch:
        call.launch("fill", 1, 1, call.output(1, "uint8"), 0)
    monkeypatch.setattr(torch.cuda, "synchronize", fail)
    with pytest.raises(Fault, match=r"^CUDA error: misaligned address$") as after:
        call.result(None)()
    assert at_launch.value.fatal
    assert after.value.fatal


def test_an_old_driver_is_not_the_kernels_fault():
    status = ctypes.c_int.in_dll(MOCK, "mock_load_status")
    status.value = UNSUPPORTED_PTX_VERSION
    try:
        with pytest.raises(CannotCheck, match="the driver must support CUDA 1"):
            Kernels(IDIOMS).call("cuda")
    finally:
        status.value = 0


def test_a_timed_call_makes_one_allocation(monkeypatch):
    binding, case = (
        bound("gather_tree"),
        next(iter(registry.op("gather_tree").cases.fixed("quick"))),
    )
    call = binding.bind(binding.convert(case))
    monkeypatch.setattr(torch, "empty", empty := Mock(wraps=torch.empty))
    with signals.timed():
        call()
    assert empty.call_count == 1


def test_a_call_runs_on_the_gpu_of_its_tensor(gpu, monkeypatch):
    kernels, on_second = Kernels(IDIOMS), SimpleNamespace(is_cuda=True, get_device=lambda: 1)
    for on, index in ("cuda", 0), (on_second, 1), ("cuda:0", 0), ("cuda:1", 1), ("cuda", 1):
        gpu.events.clear()
        call = kernels.call(on)
        call.launch("fill", 1, 2, out := call.output(2, "uint8"), 0)
        assert call.result(out)().tolist() == [1, 1]
        assert gpu.events == [("launch", index, STREAM + index), ("synchronize", index)]
        if on == "cuda:1":
            monkeypatch.setattr(torch.cuda, "current_device", lambda: 1)
    with pytest.raises(CannotCheck, match="there is no cuda:2: torch finds 2 in all"):
        kernels.call("cuda:2")


def test_a_template_and_a_struct_as_nvrtc_lays_them_out():
    call = SHIPPED.call("cuda")
    steps, seen = call.output(3, "float32"), call.output(9, "float64")
    call.launch("engine::walk<float, OFFSET>", 1, 3, steps, 0.5)
    given = {"flag": True, "in": torch.arange(5, 8, dtype=torch.int32), "out": seen}
    given.update(range={"count": 2**40}, weights=[0.5])
    call.launch("engine::describe", 1, 9, -1, given, -2)
    assert steps.tolist() == [7, 7.5, 8]
    assert seen.tolist() == [-1, 1, 6, 2**40, 0.5, 30, 1, 1, -2]


def test_a_host_function_as_nvcc_builds_it(gpu, monkeypatch):
    monkeypatch.setattr(ENGINE.kernels, "call", lambda on: Kernels.call(ENGINE.kernels, "cuda:1"))
    op = registry.op("backtrack_beams")
    case = next(case for case in op.cases.fixed("quick") if case["step_ids"].shape == (4, 5, 12))
    tensors = {name: torch.from_numpy(array) for name, array in case.items()}
    signals.take_places()
    op.compare(case, op.read(ENGINE.backtrack_beams(**tensors)().numpy()))
    assert gpu.events == [("launch", 1, STREAM + 1), ("synchronize", 1)]
    assert signals.take_places() == {"gpu"}
    with pytest.raises(ValueError, match="threw: a size is under 1"):
        ENGINE.backtrack_beams(**{name: tensor[:0] for name, tensor in tensors.items()})
    gpu.status = ILLEGAL_ADDRESS
    with pytest.raises(Fault, match="gave cudaErrorIllegalAddress"):
        ENGINE.backtrack_beams(**tensors)


def test_a_kernel_that_nvrtc_cannot_compile_goes_through_nvcc(gpu, tmp_path, monkeypatch):
    monkeypatch.setattr(_nvrtc, "cubin", refuse)
    source = tmp_path / "k.cu"
    source.write_text('#include <array>\nextern "C" __global__ void fill(char* out, int first) {}')
    call = Kernels(source).call("cuda")
    call.launch("fill", 1, 2, out := call.output(2, "uint8"), 0)
    assert (out.tolist(), gpu.events) == ([1, 1], [("launch", 0, STREAM)])
