"""A tree is imported whole, and nothing that came from an inert module becomes an answer."""

import importlib.util
import sys

import pytest

from portproof.adapters.backend import resolve
from portproof.adapters.process.protocol.values import plain
from portproof.adapters.signals import CannotCheck, Missing, unobstructed

MODULE = """
import contextlib
import dataclasses
from typing import Optional

import cuda.cudart
import not_installed as absent
import tensorrt_llm.bindings.executor
from . import deep_gemm
from .bindings import Built, State, compiled
from .bindings.more import *

REGISTRY = {}
BLOCK = 2 * Built.block + 1
SCALE = 2 if Built.is_fast() else 1
DOUBLED = 2 * SCALE
COUNT = int(Built.count)
TEXT = f"{Built.name}"
SAME = Built.kind == 3
LISTED = [name for name in Built.names]
if Built.many_gpus:
    from os import sep
PLAIN = 5

def register(cls):
    REGISTRY[cls.__name__] = cls
    return cls

@register
class Request(Built):
    def own(self):
        return PLAIN

@dataclasses.dataclass
class Options:
    size: Optional[Built.Size] = None
    state: State | None = State.NEW

@compiled(fast=True)
def decorated():
    return 1

def with_default(size=int(Built.size)):
    return size

def swallowed():
    with contextlib.suppress(Exception):
        return Built.size()
    return 8

def late():
    from .bindings import unused
    from .later import VALUE
    return VALUE

bare = object.__new__(Request)
"""
LATER = "from .bindings import Built\nKIND = Built.Kind.ONE\nVALUE = 7"


@pytest.fixture
def answer(imported):
    """Evaluates an expression in the module, as a worker makes a call and reads its result."""
    names = vars(imported({"__init__.py": MODULE, "later.py": LATER}))

    def evaluate(expression):
        call = eval(f"lambda: {expression}", names)
        with unobstructed():
            return plain(call())

    return evaluate


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("list(REGISTRY)", ["Request"]),
        ("bare.own()", 5),
        ("Options(3).size", 3),
        ("isinstance(3, Built)", False),
        ("late()", 7),
    ],
)
def test_what_needs_no_build_runs(answer, expression, value):
    assert answer(expression) == value


@pytest.mark.parametrize(
    "expression",
    [
        *(
            "Built",
            "[BLOCK]",
            "BLOCK + 1",
            "3 * BLOCK",
            "list(range(BLOCK))",
            "3 == State",
            "str(State)",
        ),
        *("SCALE", "DOUBLED", "COUNT", "TEXT", "SAME", "LISTED", "sep", "with_default()"),
        *("Built()", "1 if Built else 2", "hasattr(Built, 'x')", "getattr(Built, 'x', 8)"),
        *("Request()", "bare.inherited", "decorated()", "swallowed()", "Options().state"),
        *(
            "cuda.cudart.sync()",
            "absent.f()",
            "deep_gemm.f()",
            "tensorrt_llm.bindings.executor.f()",
        ),
    ],
)
def test_what_comes_from_an_inert_module_is_an_error(answer, expression):
    with pytest.raises(CannotCheck, match="which a source tree runs without"):
        answer(expression)


def test_only_the_tree_sees_inert_modules(answer):
    assert importlib.util.find_spec("not_installed") is None
    assert "tensorrt_llm.bindings" not in sys.modules
    with pytest.raises(Missing):
        resolve("tensorrt_llm.renamed:function")


def test_a_compiled_library_in_the_tree_is_not_loaded_and_nothing_is_written(imported, tmp_path):
    files = {
        "__init__.py": "from .bindings import f",
        "bindings.so": "",
        "bindings/__init__.pyi": "",
    }
    with pytest.raises(CannotCheck, match=r"uses tensorrt_llm\.bindings\.f"):
        imported(files).f()
    assert not list(tmp_path.rglob("*.pyc"))


@pytest.mark.parametrize(
    ("source", "said"),
    [("\nx = 1 / 0", r"broken\.py:2: ZeroDivisionError"), ("def f(:", r"broken\.py, line 1")],
)
def test_a_file_that_does_not_import_is_named(imported, source, said):
    with pytest.raises(CannotCheck, match=said):
        imported({"__init__.py": "from . import broken", "broken.py": source})
