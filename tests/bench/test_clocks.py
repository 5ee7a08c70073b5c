import gc
import time

import numpy as np

from portproof.adapters.process.worker import clocks
from portproof.adapters.process.worker.binding import Binding, Hooks
from portproof.adapters.process.worker.stopwatch import Stopwatch


def wall(**hooks):
    binding = Binding(len, device="cpu", tensors=False, symbol=None, hooks=Hooks(**hooks))
    return clocks.Wall(binding, "cpu")


def test_the_wall_clock_includes_the_wait_for_the_call():
    result, seconds, _ = wall(synchronize=lambda: time.sleep(0.01)).once(lambda: "answer")
    assert (result, seconds >= 0.01) == ("answer", True)


def test_sleeping_is_not_waiting_for_a_core():
    stopwatch = Stopwatch()
    _, seconds = stopwatch.time(lambda: time.sleep(0.05))
    assert seconds - stopwatch.waited > 0.04


def test_peak_memory_counts_what_a_call_frees_again():
    assert 2**25 <= wall().peak_bytes(lambda: np.ones(2**25, np.uint8).sum()) < 2**26


def test_the_wall_clock_waits_for_each_call_with_collection_off():
    log = []
    wall(synchronize=lambda: log.append("wait")).time(lambda: log.append(gc.isenabled()), 2)
    assert (log, gc.isenabled()) == ([False, "wait", False, "wait"], True)
