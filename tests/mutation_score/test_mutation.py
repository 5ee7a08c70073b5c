"""The mutation harness: what it changes, and what it counts as caught."""

import os
import signal
import sys
from types import ModuleType

import pytest

from mutation import cuda_edits, page, python_edits, record, trial
from mutation.record import Outcome
from portproof.adapters.signals import CannotCheck
from portproof.reference.chunk_spans import chunk_spans

PYTHON = """
LIMIT = 4
UNUSED = 5

def op(xp, n: Literal[1]):
    "Size − 1."
    if not (n) < LIMIT:
        raise ValueError(f"{n + 1}")
    return "é", xp.minimum(n, n)
"""


def test_python_edits_cover_what_the_op_reaches():
    edits = python_edits.edits(PYTHON, python_edits.reached(PYTHON, ["op"]))
    assert [edit.show(PYTHON) for edit in edits] == [
        "LIMIT = «4 → 5»",
        "LIMIT = «4 → 3»",
        "if «not → » (n) < LIMIT:",
        "if not (n) «< → <=» LIMIT:",
        "if not (n) «< → >=» LIMIT:",
        '«raise ValueError(f"{n + 1}") → pass»',
        'return "é", xp.«minimum → maximum»(n, n)',
    ]


def test_cuda_edits_leave_comments_templates_and_pointers():
    source = "// a + b\nPack<T, N>* p = q + i;\n  __syncthreads();\n"
    assert [edit.show(source) for edit in cuda_edits.edits(source)] == [
        "Pack<T, N>* p = q «+ → -» i;",
        "«__syncthreads() → (void)0»;",
    ]


def test_a_kernel_reaches_only_what_it_uses_of_a_header():
    header = "int a() { return 1; }\n\nint b() {\n  int x = 2;\n\n  return a();\n}\n\nint c = 3;\n"
    text = "".join(header[s.start : s.stop] for s in cuda_edits.reached("b();", header))
    assert [digit for digit in "123" if digit in text] == ["1", "2"]


def off_by_one(num_samples, **rest):
    return chunk_spans(num_samples + 1, **rest)


def lenient(num_samples, **rest):
    return chunk_spans(max(num_samples, 0), **rest)


def crashes(**arguments):
    os.kill(os.getpid(), signal.SIGKILL)


def hangs(**arguments):
    while True:
        pass


def cannot_be_checked(**arguments):
    raise CannotCheck("something is in the way")


@pytest.fixture
def port(monkeypatch):
    module = ModuleType("port_under_trial")
    module.chunk_spans = chunk_spans
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(sys, "path", [*sys.path])
    return module


@pytest.mark.parametrize(
    ("function", "verdict"),
    [
        (chunk_spans, "survived"),
        (off_by_one, "fail"),
        (lenient, "warn"),
        (crashes, "fail"),
        (hangs, "fail"),
        (cannot_be_checked, "error"),
    ],
)
def test_only_a_broken_clause_is_a_catch(port, function, verdict):
    trials = trial.Trials(port.__name__, "chunk_spans")
    assert trials.run(lambda folder: setattr(port, "chunk_spans", function)).verdict == verdict


def test_a_mutant_that_does_not_import_is_not_counted(port):
    assert trial.Trials(port.__name__, "chunk_spans").run(lambda _: 1 / 0) == Outcome("unbuilt")


def test_nothing_is_caught_when_the_original_fails_too(port):
    port.chunk_spans = off_by_one
    with pytest.raises(trial.Broken):
        trial.Trials(port.__name__, "chunk_spans").run(lambda folder: None)


def test_the_page_is_up_to_date():
    assert page.PAGE.read_text("utf-8") == page.text()


def test_each_equivalent_mutant_is_on_record_as_surviving():
    for group in record.equivalents():
        outcomes = (one.outcomes.items() for one in record.load(group.subject).values())
        survivors = {name for items in outcomes for name, o in items if o.verdict == "survived"}
        assert set(group.mutants) <= survivors
