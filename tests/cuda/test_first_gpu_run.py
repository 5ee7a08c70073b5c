"""What a first run on a GPU meets, with stand-ins for the GPU."""

import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import run, write_port
from verdicts.miniatures import rows, spans_after

from portproof.adapters.process.protocol import values, wire
from portproof.adapters.process.protocol.sparse import sparse
from portproof.adapters.process.worker.allowance import turn_on_the_gpu


@pytest.mark.parametrize(
    ("module", "command"), [("typer", "checklist"), ("msgspec", "checklist"), ("pytest", "check")]
)
def test_a_missing_dependency_is_named(tmp_path, module, command):
    hide = f"""
    import runpy, sys
    sys.modules[{module!r}] = None
    runpy.run_module("portproof", run_name="__main__")
    """
    ran = run([sys.executable, write_port(tmp_path, hide, "hide.py"), command], tmp_path)
    assert ran.code == 3
    assert f"needs the module {module}" in ran.text and "Traceback" not in ran.text


def test_only_the_block_of_a_large_table_is_copied_to_the_device(monkeypatch):
    import torch

    block = np.array([[1, 2], [3, 4]], np.float16)
    sent = memoryview(b"".join(wire.encode(sparse((2**31 + 1, 2), block))))

    def fill(buffer):
        nonlocal sent
        buffer[:], sent = sent[: len(buffer)], sent[len(buffer) :]

    copied, to = [], torch.Tensor.to
    monkeypatch.setattr(torch.Tensor, "to", lambda t, on: copied.append(t.numel()) or to(t, on))
    tensor = values.to_tensor(wire.decode(fill), "meta")
    assert (tensor.shape, tensor.dtype, copied) == ((2**31 + 1, 2), torch.float16, [4])
    # Any name but "cpu" takes the device's path, and this one has memory to read.
    assert values.to_tensor(sparse((3, 2), block), "cpu:0").tolist() == [[0, 0], [1, 2], [3, 4]]


def test_workers_take_turns_with_large_tables_and_give_the_memory_back(tmp_path, monkeypatch):
    log, waited = [], threading.Semaphore(0)
    cuda = SimpleNamespace(empty_cache=lambda: log.append("given back"))
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    monkeypatch.setenv("PORTPROOF_CACHE", str(tmp_path))

    def second():
        with turn_on_the_gpu(waited.release):
            log.append("second")

    with turn_on_the_gpu(lambda: None):
        (other := threading.Thread(target=second)).start()
        assert all(waited.acquire(timeout=60) for _ in range(2))  # It has been turned away once.
        log.append("first")
    other.join()
    assert log == ["first", "given back", "second", "given back"]


def stopping(condition, message):
    return "from portproof.adapters.signals import Fault\n" + spans_after(
        f"if {condition}: raise Fault({message!r}, fatal=True)"
    )


def test_a_device_side_assert_refuses_bad_input(tmp_path):
    bad = "min(case.values()) < 0 or case['chunk_samples'] < 1"
    source = stopping(bad, "CUDA error: device-side assert triggered")
    found = rows(tmp_path, source, "chunk_spans", "refuses-bad-sizes", "repeats")
    assert [row.verdict for row in found.values()] == ["pass", "pass"]
    assert "device-side assert" in found["refuses-bad-sizes"].notes[0]


def test_a_device_side_assert_on_valid_input_fails(tmp_path):
    source = stopping("True", "CUDA error: device-side assert triggered")
    (row,) = rows(tmp_path, source, "chunk_spans", "matches-reference").values()
    assert (row.verdict, row.failure.kind) == ("fail", "crashed")
