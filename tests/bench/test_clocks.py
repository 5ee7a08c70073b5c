"""The CUDA clock meets only a mock of torch here: that shows the order of calls, never a time."""

import gc
import sys
from types import SimpleNamespace

import numpy as np
import pytest

from portproof.adapters.worker import clocks
from portproof.adapters.worker.binding import Binding, Hooks


def binding(**hooks):
    return Binding(len, device="cpu", tensors=False, symbol=None, hooks=Hooks(**hooks))


class MockTorch:
    """A stream on which time passes only as work is queued."""

    int32 = "int32"

    def __init__(self):
        self.cuda, self.log, self.milliseconds = self, [], 0.0
        self.allocated = self.peak = 0

    def work(self, name, milliseconds):
        self.log.append(name)
        self.milliseconds += milliseconds

    def empty(self, count, dtype, device):
        assert (dtype, device) == ("int32", "cuda")
        self.allocated += 4 * count
        self.peak = max(self.peak, self.allocated)
        return SimpleNamespace(
            zero_=lambda: self.work(f"flush {4 * count >> 20} MiB", 100),
            copy_=lambda source: self.work(f"copy {4 * count >> 20} MiB", 1),
        )

    def Event(self, enable_timing):
        assert enable_timing

        def record():
            self.log.append("record")
            event.at = self.milliseconds

        def elapsed_time(stop):
            assert self.log[-1] == "synchronize", "a real event would not be ready"
            return stop.at - event.at

        event = SimpleNamespace(record=record, elapsed_time=elapsed_time)
        return event

    def synchronize(self):
        self.log.append("synchronize")

    def is_initialized(self):
        return True

    def reset_peak_memory_stats(self):
        self.peak = self.allocated

    def memory_allocated(self):
        return self.allocated

    def max_memory_allocated(self):
        return self.peak


def test_mocked_events_enclose_the_call_alone_after_a_flush_each_time():
    torch = MockTorch()
    seconds = clocks.CudaEvents(torch).time(lambda: torch.work("kernel", 0.25), 2)
    assert seconds == pytest.approx(250e-6)
    assert torch.log == ["flush 256 MiB", "record", "kernel", "record", "synchronize"] * 2


def test_mocked_peak_memory_leaves_out_the_flush_and_earlier_peaks():
    torch = MockTorch()
    clock = clocks.CudaEvents(torch)
    torch.peak = 2**40
    assert clock.peak_bytes(lambda: torch.empty(1000, "int32", "cuda")) == 4000


def test_mocked_copy_is_on_the_device():
    torch = MockTorch()
    clocks.CudaEvents(torch).copier()()
    assert torch.log == [f"copy {clocks.COPY_BYTES >> 20} MiB"]


def test_events_are_chosen_by_where_the_call_ran(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", MockTorch())
    assert clocks.choose(binding(), "gpu").name == "cuda-events"
    assert clocks.choose(binding(), "cpu").name == "wall"
    assert clocks.choose(binding(synchronize=lambda: None), "gpu").name == "wall"


def test_the_wall_clock_waits_for_each_call_with_collection_off():
    log = []
    clock = clocks.Wall(binding(synchronize=lambda: log.append("wait")), "cpu")
    clock.time(lambda: log.append(gc.isenabled()), 2)
    assert log == [False, "wait", False, "wait"]
    assert gc.isenabled()


def test_peak_memory_counts_what_a_call_frees_again():
    peak = clocks.Wall(binding(), "cpu").peak_bytes(lambda: np.ones(2**25, np.uint8).sum())
    assert 2**25 <= peak < 2**26
