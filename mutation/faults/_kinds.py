"""Kinds of fault that can befall any op."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial
from types import SimpleNamespace
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Fault = Callable[..., Any]
Change = Callable[[Any], Any]
BFLOAT16: Any = ml_dtypes.bfloat16
_finfo: Any = ml_dtypes.finfo


def variants(op: Fault, flaws: str) -> dict[str, Fault]:
    """A fault for each word of `flaws`. `op` takes that word first, and is right but for it."""
    return {flaw: partial(op, flaw) for flaw in flaws.split()}


def given(op: Fault, **changes: Change) -> Fault:
    """Some arguments are changed on their way in."""
    return lambda **case: op(**case | {name: f(case[name]) for name, f in changes.items()})


def deriving(op: Fault, **changes: Callable[[SimpleNamespace], Any]) -> Fault:
    """Some arguments are replaced by a function of all of them."""
    return lambda **case: op(**case | {n: f(SimpleNamespace(**case)) for n, f in changes.items()})


def giving(op: Fault, change: Change, part: int | None = None) -> Fault:
    """The result, or one part of it, is changed on its way out."""

    def fault(**case: Any) -> Any:
        result = op(**case)
        if part is None:
            return change(result)
        return [change(value) if index == part else value for index, value in enumerate(result)]

    return fault


def cached(op: Fault, key: Callable[[SimpleNamespace], Hashable]) -> Fault:
    """Results are kept under a key that does not determine them."""
    kept: dict[Hashable, Any] = {}

    def fault(**case: Any) -> Any:
        if (name := key(SimpleNamespace(**case))) not in kept:
            kept[name] = op(**case)
        return kept[name]

    return fault


def memoised_without(op: Fault, name: str) -> Fault:
    """Results are kept under the contents of every array but one, whose shape alone counts."""
    return cached(
        op,
        lambda case: tuple(
            (x.shape, x.dtype, key == name or hash(x.tobytes()))
            for key, x in vars(case).items()
            if isinstance(x, np.ndarray)
        ),
    )


def through_seconds(samples: int | None) -> int | None:
    """A length is configured in seconds, and turned back into samples by truncation."""
    return samples and (int(samples / 16_000 * 16_000) or samples)


def stale(op: Fault, name: str) -> Fault:
    """An argument is uploaded again only when its address, or some argument's shape, changes."""
    kept: dict[Hashable, Array] = {}

    def fault(**case: Any) -> Any:
        shapes = [(x.shape, x.dtype) for x in case.values() if isinstance(x, np.ndarray)]
        key = (case[name].ctypes.data, *shapes)
        if key not in kept:
            kept.clear()
            kept[key] = case[name].copy()
        return op(**case | {name: kept[key]})

    return fault


def overwriting(op: Fault, name: str, value: Callable[[SimpleNamespace, Any], Any]) -> Fault:
    """The answer is right, but an argument is left holding a function of the case and result."""

    def fault(**case: Any) -> Any:
        result = op(**case)
        case[name][...] = value(SimpleNamespace(**case), result)
        return result

    return fault


def via(dtype: Any) -> Change:
    """Numbers are stored in a narrower type, and read back."""

    def change(value: Any) -> Any:
        if value is None:
            return None
        array = np.asarray(value)
        with np.errstate(all="ignore"):
            narrowed = array.astype(dtype).astype(array.dtype)
        return narrowed if isinstance(value, np.ndarray) else narrowed.tolist()

    return change


def first(array: Array) -> Array:
    """The first request's value stands for the whole batch."""
    return np.repeat(array[:1], len(array), axis=0)


def wrapped(count: int, axis: int = 0) -> Change:
    """An axis is indexed by the lane or thread, and not by the global position."""
    return lambda array: array.take(np.arange(array.shape[axis]) % count, axis)


def only(count: int, axis: int = 0) -> Change:
    """Nothing is written past the first `count` places of an axis."""

    def change(array: Array) -> Array:
        array = array.copy()
        np.moveaxis(array, axis, 0)[count:] = 0
        return array

    return change


def whole_vectors(width: int) -> Change:
    """The last axis is written `width` at a time, and what is left over after them is not."""
    return lambda array: only(array.shape[-1] // width * width or width, -1)(array)


def as_dense(array: Array) -> Array:
    """What a kernel sees that takes an array's address, and ignores its strides."""
    if array.flags.c_contiguous:
        return array
    if min(array.strides) <= 0:
        return np.resize(np.flip(array), array.shape)
    return np.lib.stride_tricks.as_strided(
        array, array.shape, np.empty_like(array, order="C").strides
    )


def flushed(array: Array) -> Array:
    """Subnormal numbers become zero."""
    with np.errstate(invalid="ignore"):
        tiny = np.abs(array) < _finfo(array.dtype).tiny
    return np.where(tiny & (array != 0), np.zeros_like(array), array)


def truncated(array: Array, dtype: Any) -> Array:
    """A conversion that makes bfloat16 by dropping the low half of a float32."""
    if np.dtype(dtype) == BFLOAT16:
        array = (array.astype(np.float32).view(np.uint32) & 0xFFFF0000).view(np.float32)
    return array.astype(np.float32).astype(dtype)
