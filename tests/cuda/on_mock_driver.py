"""The GPU's launcher, with the real cuda-bindings and cubins, on a mock driver and CPU tensors.

test_nvrtc.py runs this file in a process of its own, because NVRTC crashes beside the mock. The
mock runs each launch in the emulator, with all memory open to it as on a GPU. None of this is a
GPU result.
"""

import ctypes
import itertools
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch

from portproof.adapters import signals
from portproof.adapters.backend import MAIN, MANY, resolve
from portproof.adapters.cuda import Kernels, _call, ops
from portproof.adapters.cuda.emulator import library
from portproof.adapters.signals import CannotCheck, Fault
from portproof.adapters.worker.binding import Binding
from portproof.conformance import registry

IDIOMS = Path(__file__).parent / "kernels" / "idioms.cu"
ENTRIES = {(entry.op, entry.facet): entry for entry in ops.BACKEND.entries}
MOCK = ctypes.CDLL("libcuda.so.1")
STREAM = 0x7F00_0000_1234
ILLEGAL_ADDRESS, UNSUPPORTED_PTX_VERSION = 700, 222
Callback = ctypes.CFUNCTYPE(
    ctypes.c_int, ctypes.c_char_p, ctypes.POINTER(ctypes.c_uint), ctypes.c_void_p, ctypes.c_void_p
)


@pytest.fixture(scope="module")
def libraries():
    loaded = map(library.Library, [IDIOMS, *ops.KERNELS.glob("*.cu")])
    return {kernel: module._library for module in loaded for kernel in module._names}


@pytest.fixture(autouse=True)
def gpu(monkeypatch, libraries):
    state = SimpleNamespace(events=[], status=0)

    @Callback
    def launch(kernel, shape, stream, parameters):
        state.events.append(("launch", stream))
        module = libraries[kernel.decode()]
        entry = ctypes.cast(module[f"portproof_run_{kernel.decode()}"], ctypes.c_void_p)
        everything = ctypes.pointer(library._Buffer(b"memory", 0, 2**62, library._OUTPUT, 1, -1))
        grid, block = tuple(shape[:3]), tuple(shape[3:6])
        request = library._Launch(entry, parameters, grid, block, everything, 1)
        return state.status or module.portproof_launch(ctypes.byref(request))

    ctypes.c_void_p.in_dll(MOCK, "mock_launch").value = ctypes.cast(launch, ctypes.c_void_p).value
    stand_ins = {
        "is_available": lambda: True,
        "current_device": lambda: 0,
        "get_device_capability": lambda index: (9, 0),
        "current_stream": lambda index: SimpleNamespace(cuda_stream=STREAM),
        "synchronize": lambda: state.events.append("synchronize"),
    }
    for name, function in stand_ins.items():
        monkeypatch.setattr(torch.cuda, name, function)
    _call._device("cuda").memory = torch.device("cpu")
    yield state  # Keeps the callback alive.


def bound(op, facet=MAIN):
    entry = ENTRIES[op, facet]
    function = entry.load(resolve(entry.symbols[0]), "cuda")
    return Binding(function, device="cpu", tensors=entry.arrays != "numpy", symbol=None)


@pytest.mark.parametrize("name", [op for op, facet in ENTRIES if facet == MAIN])
@pytest.mark.parametrize("timed", [False, True])
def test_each_op_is_one_launch_on_the_current_stream_with_no_wait(gpu, monkeypatch, name, timed):
    monkeypatch.setattr(signals, "_timed", timed)
    op, binding = registry.op(name), bound(name)
    cases = list(itertools.islice(op.cases.fixed("quick"), 25))
    assert cases
    for case in cases:
        gpu.events.clear()
        signals.take_places()
        result = binding.bind(binding.convert(case))()
        assert gpu.events == [("launch", STREAM)]
        assert signals.take_places() == {"gpu"}
        op.compare(case, op.read(binding.collect(result)))
        assert gpu.events[1:] == ["synchronize"]


def test_a_batch_of_clips_is_one_launch(gpu):
    lengths = np.array([0, 10, 11, 25])
    spans = bound("chunk_spans", MANY).function(lengths, 10, 2)()
    assert spans == [[[0, 0]], [[0, 10]], [[0, 11]], [[0, 10], [10, 20], [20, 25]]]
    assert bound("salm_tokens", MANY).function(lengths * 1280, None)().tolist() == [1, 10, 11, 25]
    assert gpu.events == [("launch", STREAM), "synchronize"] * 2


def test_a_kernels_refusal_comes_back():
    with pytest.raises(ValueError, match="chunk is under 1"):
        bound("salm_tokens").function(1000, 0)()


def test_numbers_take_their_sizes_from_the_cubin():
    scalars = (True, -128, 65535, -(2**31), 2**40, 0.5, 0.1)
    call = Kernels(IDIOMS).call("cuda")
    call.launch("echo", 1, 8, out := call.output(8, torch.float64), *scalars, None)
    assert call.result(out)().tolist() == [*scalars, 1]
    with pytest.raises(Fault, match="argument 2 is an array, but must be a value of 4 bytes"):
        call.launch("fill", 1, 1, out, out)
    with pytest.raises(Fault, match="takes 2 arguments"):
        call.launch("fill", 1, 1, out)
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
    def fail():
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
