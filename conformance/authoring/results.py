"""Readers, which take a result in any container and give it one form, or call it nonsense."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from portproof.conformance.authoring.compare import Violation, require, show

Reader = Callable[[Any], Any]
_NUMPY = (np.ndarray, np.generic)


def nonsense(answer: Any, wanted: str) -> Violation:
    """The violation for a result that is not even of the right kind."""
    return Violation(f"the result is not {wanted}", actual=answer)


def as_given(answer: Any) -> Any:
    return answer


def count(answer: Any) -> int:
    """One integer, of any integer type."""
    if type(answer) is int:
        return answer
    if isinstance(answer, _NUMPY) and answer.dtype.kind in "iu" and answer.size == 1:
        return int(answer.item())
    raise nonsense(answer, "an integer")


def items(answer: Any, wanted: str = "a sequence") -> list[Any]:
    """The items of a sequence, or of an array's first axis."""
    if isinstance(answer, (list, tuple)):
        return list(answer)
    if isinstance(answer, np.ndarray) and answer.ndim:
        return [answer[index, ...] for index in range(len(answer))]
    raise nonsense(answer, wanted)


def counts(answer: Any) -> list[int]:
    """A sequence of integers."""
    if isinstance(answer, np.ndarray) and answer.dtype.kind in "iu" and answer.ndim == 1:
        return list(answer.tolist())
    try:
        return [count(item) for item in items(answer)]
    except Violation:
        raise nonsense(answer, "a sequence of integers") from None


def spans(answer: Any) -> list[tuple[int, int]]:
    """A sequence of (begin, end) pairs."""
    rows = answer.tolist() if isinstance(answer, np.ndarray) else answer
    try:
        return [(count(begin), count(end)) for begin, end in items(rows)]
    except (Violation, TypeError, ValueError):
        raise nonsense(answer, "a sequence of (begin, end) pairs of integers") from None


def array(answer: Any) -> NDArray[Any]:
    """A rectangular array of numbers or booleans, in the dtype in which it came."""
    try:
        found = np.asarray(answer)
    except ValueError:
        raise nonsense(answer, "a rectangular array") from None
    if found.dtype.kind not in "biuf" and found.dtype.name != "bfloat16":
        raise nonsense(answer, "an array of numbers")
    return found


def ints(answer: Any) -> NDArray[np.int64]:
    """An array of any integer type."""
    found = array(answer)
    if found.size and found.dtype.kind not in "iu":
        raise nonsense(answer, "an array of integers")
    if found.size and found.dtype == np.uint64 and found.max() >= 2**63:
        raise nonsense(answer, "an array of integers that fit 63 bits")
    return found.astype(np.int64, copy=False)


def bools(answer: Any) -> NDArray[np.bool_]:
    """An array of booleans, or of the integers 0 and 1."""
    found = array(answer)
    if found.size and (found.dtype.kind not in "biu" or found.min() < 0 or found.max() > 1):
        raise nonsense(answer, "an array of booleans")
    return found.astype(np.bool_, copy=False)


def floats(dtype: DTypeLike) -> Callable[[Any], NDArray[Any]]:
    """An array of this dtype. Python's floats have none, and do if the dtype holds them exactly."""
    wanted = np.dtype(dtype)

    def read(answer: Any) -> NDArray[Any]:
        found = array(answer)
        if found.dtype != wanted and _is_untyped(answer):
            with np.errstate(over="ignore", invalid="ignore"):
                narrow = found.astype(wanted)
                if np.array_equal(narrow.astype(np.float64), found, equal_nan=True):
                    return narrow
        require(
            found.dtype == wanted,
            "the result has the wrong dtype",
            expected=wanted.name,
            actual=found.dtype.name,
        )
        return found

    return read


def fields(**readers: Reader) -> Callable[[Any], Any]:
    """Several results, in this order or under these names, as a named tuple."""
    result: Any = namedtuple("result", list(readers))  # type: ignore[misc]
    wanted = f"({', '.join(readers)})"

    def read(answer: Any) -> Any:
        if isinstance(answer, Mapping) and answer.keys() == readers.keys():
            answer = [answer[name] for name in readers]
        parts = items(answer, wanted)
        if len(parts) != len(readers):
            raise Violation(f"the result is not {wanted}", actual=[show(part) for part in parts])
        values = []
        for (name, reader), part in zip(readers.items(), parts, strict=True):
            try:
                values.append(reader(part))
            except Violation as violation:
                violation.message = violation.message.replace("the result", name, 1)
                raise
        return result(*values)

    return read


def _is_untyped(answer: Any) -> bool:
    if isinstance(answer, (list, tuple)):
        return all(map(_is_untyped, answer))
    return type(answer) in (int, float)
