"""The same result, in each of the containers and integer types that a port may return."""

from __future__ import annotations

import array
from collections import deque
from collections.abc import Callable
from typing import Any

import numpy as np
import torch

#: Larger arrays would take seconds to turn into Python's numbers.
_MOST_ELEMENTS = 2000


def _each(leaf: Callable[[Any], Any], sequence: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Rebuilds lists and tuples as `sequence`, and passes integers and arrays through `leaf`."""

    def convert(value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return sequence([convert(item) for item in value])
        return leaf(value) if type(value) in (int, np.ndarray) else value

    return convert


def _python(value: Any) -> Any:
    """A NaN's payload would not survive as a Python float."""
    small = isinstance(value, np.ndarray) and value.size <= _MOST_ELEMENTS
    return value.tolist() if small and (value == value).all() else value


def _narrowest(value: Any) -> Any:
    """Unsigned wherever nothing is negative. Booleans become 0 and 1."""
    found = np.asarray(value)
    if found.dtype.kind not in "bi":
        return value
    least, most = int(found.min()), int(found.max())
    return found.astype(np.min_scalar_type(most if least >= 0 else min(least, -most - 1)))[()]


def _tensor(value: Any) -> Any:
    found = np.array(value)
    if found.dtype.name == "bfloat16":
        return torch.from_numpy(found.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(found).requires_grad_(found.dtype.kind == "f")


def _view(value: Any) -> Any:
    """Read-only, in Fortran's order, and with a negative stride."""
    if type(value) is int:
        return np.uint64(value)
    view = np.array(value[::-1], order="F")[::-1]
    view.flags.writeable = False
    return view


def _rows(value: Any) -> Any:
    """A list of an array's rows, or of its NumPy scalars."""
    return list(value) if np.ndim(value) and len(value) <= _MOST_ELEMENTS else value


def _holds_no_array(value: Any) -> bool:
    if isinstance(value, (list, tuple)):
        return all(map(_holds_no_array, value))
    return not isinstance(value, np.ndarray)


def _whole(make: Callable[[Any], Any]) -> Callable[[Any], Any]:
    """Counts and spans as one array. Ragged results, floats and arrays are left as they are."""

    def convert(value: Any) -> Any:
        leaves = np.array(value, object).flat if _holds_no_array(value) else [None]
        return make(value) if all(type(leaf) in (int, bool) for leaf in leaves) else value

    return convert


def _buffer(value: Any) -> Any:
    flat = isinstance(value, list) and all(type(item) is int for item in value)
    return array.array("q", value) if flat else _each(lambda leaf: leaf, deque)(value)


CONTAINERS: dict[str, Callable[[Any], Any]] = {
    "Python's numbers in tuples": _each(_python, tuple),
    "the narrowest integers, from generators": _each(_narrowest, lambda items: (x for x in items)),
    "tensors in lists": _each(_tensor, list),
    "one tensor": _whole(torch.tensor),
    "one unsigned array": _whole(lambda value: np.array(value, np.uint64)),
    "read-only strided views": _each(_view, tuple),
    "lists of rows": _each(_rows, list),
    "array.array and deque": _buffer,
}
