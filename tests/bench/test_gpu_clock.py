"""The GPU's timer against a mock, whose clock is made up: no figure here is a GPU's."""

import runpy
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import portproof, write_port

from portproof.adapters.cuda import _timer_trial
from portproof.adapters.process.worker import clocks, gpu_clock, stopwatch
from portproof.adapters.process.worker.binding import Binding, Hooks
from portproof.reports.store import read_bench

MOCK = Path(__file__).with_name("mock_gpu.py")
MockGpu = runpy.run_path(str(MOCK))["MockGpu"]
#: A port whose worker has the mock for torch, and the mock's clock for the host's.
PORT = """
    import runpy, sys
    from portproof.adapters import signals
    from portproof.adapters.process.worker import stopwatch

    gpu = sys.modules["torch"] = runpy.run_path({mock!r})["MockGpu"]()
    stopwatch.perf_counter_ns = gpu.perf_counter_ns
    stopwatch.Stopwatch._new_wait = lambda self: 0

    def whisper_frames(num_samples):
        signals.ran_on("gpu")
        gpu.launch("kernel", {kernel}e-6, host={launcher}e-6)
        {more}
        return min(num_samples, 480000) // 160
"""


@pytest.fixture
def gpu(monkeypatch):
    mock = MockGpu()
    monkeypatch.setattr(stopwatch, "perf_counter_ns", mock.perf_counter_ns)
    return mock


def settled(gpu, call):
    clock, calls = gpu_clock.CudaEvents(gpu), iter([call] * 9)
    clock.settle(calls.__next__)
    return clock


@pytest.mark.parametrize("launcher", [5e-6, 300e-6, 0.4])
@pytest.mark.parametrize("kernel", [5e-6, 300e-6, 0.4])
def test_device_time_is_the_kernels_and_host_time_the_launchers(gpu, launcher, kernel):
    def call():
        for _ in range(2):
            gpu.launch("kernel", kernel, host=launcher)

    clock = settled(gpu, call)
    assert clock.unheld is None
    assert clock.once(call)[1:] == pytest.approx((2 * kernel, 2 * launcher), rel=1e-3)


def test_l2_is_flushed_by_reading_before_each_call(gpu):
    clock = settled(gpu, lambda: None)
    gpu.log.clear()
    clock.once(lambda: gpu.launch("kernel", 1e-5))
    assert gpu.log == ["read 256 MiB", "hold", "record", "kernel", "record", "synchronize"]


def test_a_hold_that_was_too_short_grows(gpu):
    clock = settled(gpu, lambda: gpu.launch("kernel", 10e-6))
    times = [clock.once(lambda: gpu.launch("kernel", 10e-6, host=1e-3))[1] for _ in range(3)]
    assert times[0] > 100e-6
    assert times[-1] == pytest.approx(10e-6)


def test_a_call_that_synchronises_is_timed_with_its_launch(gpu):
    def call():
        gpu.launch("kernel", 100e-6, host=30e-6)
        gpu.synchronize()

    clock = settled(gpu, call)
    assert clock.unheld == gpu_clock.SYNCHRONISES
    assert gpu.now < 1
    assert clock.once(call)[1:] == pytest.approx((130e-6, 0), rel=1e-3)


def test_work_on_another_stream_is_not_free(gpu):
    def call():
        gpu.launch("kernel", 500e-6, host=10e-6, stream="side")

    clock = settled(gpu, call)
    assert clock.unheld == gpu_clock.OTHER_STREAM
    assert clock.once(call)[1] == pytest.approx(510e-6, rel=1e-3)


def test_peak_memory_leaves_out_the_flush_and_the_copy_is_on_the_device(gpu):
    clock = settled(gpu, lambda: None)
    gpu.peak = 2**40
    assert clock.peak_bytes(lambda: gpu.zeros(1000, "float32", "cuda")) == 4000
    clock.copier()()
    assert gpu.log[-1] == "copy 256 MiB"


def test_events_are_chosen_by_where_the_call_ran(gpu, monkeypatch):
    def chosen(place, **hooks):
        binding = Binding(len, device="cpu", tensors=False, symbol=None, hooks=Hooks(**hooks))
        return clocks.choose(binding, place).name

    monkeypatch.setitem(sys.modules, "torch", gpu)
    assert (chosen("gpu"), chosen("cpu")) == ("cuda-events", "wall")
    assert chosen("gpu", synchronize=lambda: None) == "wall"


def port(folder, name, kernel=20, launcher=40, more=""):
    text = PORT.format(mock=str(MOCK), kernel=kernel, launcher=launcher, more=more)
    return write_port(folder, text, name)


@pytest.mark.parametrize(
    ("head", "code", "figure", "ratios"),
    [
        ({"launcher": 200}, 4, "host", {"device": 1, "host": 5}),
        ({"kernel": 30, "launcher": 20}, 4, "device", {"device": 1.5, "host": 0.5}),
        ({"kernel": 10}, 0, "device", {"device": 0.5, "host": 1}),
        ({"kernel": 50, "more": "gpu.synchronize()"}, 4, "whole", {"whole": 1.5}),
    ],
)
def test_the_gate_tells_a_slower_launcher_from_a_slower_kernel(
    tmp_path, head, code, figure, ratios
):
    sides = port(tmp_path, "head.py", **head), "--against", port(tmp_path, "base.py")
    flags = "--op=whisper_frames", "--pairs=2", "--rounds=5", "--out=out"
    ran = portproof("bench", *sides, *flags, cwd=tmp_path)
    assert ran.code == code, ran.text
    (decision,) = read_bench(tmp_path / "out").gates[0].decisions
    found = {f.name: f.ratio for f in decision.figures if f.name not in ("mean", "tail")}
    assert (decision.figure, found) == (figure, pytest.approx(ratios, rel=1e-3))
    assert ("includes its launch, since it waits for the GPU" in ran.text) == ("more" in head)


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
@pytest.mark.parametrize("processes", [1, 3])
def test_clocks_throttling_and_other_processes_are_recorded(tmp_path, processes):
    source = Path(__file__).with_name("mock_nvml.c")
    for name in ("libcuda.so.1", "libnvidia-ml.so.1"):
        subprocess.run(["cc", "-shared", "-fPIC", source, "-o", tmp_path / name], check=True)
    variables = {"LD_LIBRARY_PATH": str(tmp_path), "MOCK_PROCESSES": str(processes)}
    flags = "--op=whisper_frames", "--device=cpu", "--out=out"
    ran = portproof("bench", port(tmp_path, "port.py"), *flags, cwd=tmp_path, env=variables)
    timing = read_bench(tmp_path / "out").measurements[0].timing
    assert (timing.median, timing.host) == pytest.approx((20e-6, 40e-6), rel=1e-3)
    card = timing.card
    assert (card.low_mhz, card.most_mhz, card.memory_mhz) == (1410, 1980, None)
    assert (card.throttled, card.other_processes) == (["heat", "the power cap"], processes - 1)
    assert "held down by the power cap" in ran.text
    assert ("another process was using the GPU" in ran.text) == (processes > 1)


@pytest.mark.parametrize(("theirs", "code"), [(110e-6, 0), (100e-6, 1)])
def test_the_trial_against_triton_empties_l2_as_triton_does(gpu, monkeypatch, theirs, code):
    """A copy takes a tenth longer after a flush by writing, which is how `do_bench` flushes."""

    def copy(source):
        flush = next(name for name in reversed(gpu.log) if name.startswith(("write", "read")))
        gpu.launch("copy", 110e-6 if flush == "write" else 100e-6)

    tensor = SimpleNamespace(zero_=lambda: gpu.launch("write", 85e-6), copy_=copy)
    gpu.empty = gpu.empty_like = gpu.ones = lambda *size, **how: tensor
    gpu.int32 = gpu.uint8 = None
    triton = SimpleNamespace(do_bench=lambda call, return_mode: theirs * 1e3)
    monkeypatch.setitem(sys.modules, "torch", gpu)
    monkeypatch.setitem(sys.modules, "triton.testing", triton)
    assert _timer_trial.main() == code
