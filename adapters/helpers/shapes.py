"""Refusing malformed arrays, for Portproof's own ports and kernels."""

from __future__ import annotations

import functools
import operator
import re
from collections.abc import Mapping, Sequence
from typing import Any

_FORM = operator.attrgetter("shape", "dtype")
_AXIS = re.compile(r"(\d*)([A-Z]\w*)([+-]\d+)?")

Axes = Mapping[str, Sequence[str]]


class Shapes:
    """The dtype and axes of a kernel's arrays, in order: `Shapes(ids="int32 B 2W L+1", ...)`.

    No size is under 1. `float32|float16` is either, but the same wherever it stands.
    """

    def __init__(self, **arrays: str) -> None:
        self._dtypes = {name: form.split()[0] for name, form in arrays.items()}
        self._axes = {name: form.split()[1:] for name, form in arrays.items()}
        self._sizes = functools.lru_cache(maxsize=256)(self._solve)

    def sizes(self, *arrays: Any) -> dict[str, Any]:
        """Each letter's size in order of first standing alone, and then any choice of "dtype"."""
        try:
            return self._sizes(*map(_FORM, arrays))
        except AttributeError:
            raise TypeError(f"each of {', '.join(self._axes)} must be an array") from None

    def forms(self, **sizes: int) -> list[tuple[tuple[int, ...], str]]:
        """The shape and dtype that each array has at these sizes."""
        return [(_shape(axes, sizes), self._dtypes[name]) for name, axes in self._axes.items()]

    def _solve(self, *forms: tuple[tuple[int, ...], Any]) -> dict[str, Any]:
        chosen: dict[str, Any] = {}
        shapes = {}
        for (name, allowed), (shape, dtype) in zip(self._dtypes.items(), forms, strict=True):
            dtype, shapes[name] = str(dtype).removeprefix("torch."), shape
            if "|" in allowed and dtype in allowed.split("|"):
                allowed = chosen.setdefault("dtype", dtype)
            if dtype != allowed:
                raise TypeError(f"{name} is {dtype}, and must be {allowed.replace('|', ' or ')}")
        sizes = solved(self._axes, shapes)
        if empty := next((letter for letter, size in sizes.items() if size < 1), None):
            name = next(name for name, axes in self._axes.items() if empty in axes)
            raise ValueError(f"{name} is empty: {list(shapes[name])}")
        return {**sizes, **chosen}


def solved(axes: Axes, shapes: Mapping[str, Sequence[int]]) -> dict[str, int]:
    """The size of each letter, which is one throughout and must stand alone somewhere.

    Raises `ValueError` if the shapes do not fit. An array that has no shape here is passed over.
    """
    given = [(name, axes[name], tuple(shapes[name])) for name in axes if name in shapes]
    sizes: dict[str, int] = {}
    for name, own, shape in given:
        if len(shape) != len(own):
            raise ValueError(f"{name} must be [{', '.join(own)}], not {list(shape)}")
        for axis, size in zip(own, shape, strict=True):
            if axis.isidentifier():
                sizes.setdefault(axis, size)
    for name, own, shape in given:
        if (wanted := _shape(own, sizes)) != shape:
            raise ValueError(f"{name} must be [{', '.join(own)}] = {[*wanted]}, not {[*shape]}")
    return sizes


def _shape(axes: Sequence[str], sizes: Mapping[str, int]) -> tuple[int, ...]:
    parts = (_AXIS.findall(axis)[0] for axis in axes)
    return tuple(int(times or 1) * sizes[letter] + int(more or 0) for times, letter, more in parts)
