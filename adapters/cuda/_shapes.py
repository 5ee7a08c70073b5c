"""Refusing malformed arrays, which a kernel would read past."""

from __future__ import annotations

import functools
import operator
import re
from typing import Any

_FORM = operator.attrgetter("shape", "dtype")
_AXIS = re.compile(r"(\d*)([A-Z]\w*)([+-]\d+)?")


class Shapes:
    """The dtype and axes of an op's arrays, in order: `Shapes(ids="int32 B 2W L+1", ...)`.

    A letter is one size throughout, of at least 1, and must stand alone somewhere.
    `float32|float16` is either, but the same wherever it stands.
    """

    def __init__(self, **arrays: str) -> None:
        self._arrays = {name: form.split() for name, form in arrays.items()}
        self._sizes = functools.lru_cache(maxsize=256)(self._solve)

    def sizes(self, *arrays: Any) -> dict[str, Any]:
        """Each letter's size and any choice of "dtype", in order of first standing alone."""
        try:
            return self._sizes(*map(_FORM, arrays))
        except AttributeError:
            raise TypeError(f"each of {', '.join(self._arrays)} must be an array") from None

    def forms(self, **sizes: int) -> list[tuple[tuple[int, ...], str]]:
        """The shape and dtype that each array has at these sizes."""
        return [
            (tuple(_size(axis, sizes) for axis in axes), dtype)
            for dtype, *axes in self._arrays.values()
        ]

    def _solve(self, *forms: tuple[tuple[int, ...], Any]) -> dict[str, Any]:
        given = list(zip(self._arrays.items(), forms, strict=True))
        sizes: dict[str, Any] = {}
        for (name, (allowed, *axes)), (shape, dtype) in given:
            dtype = str(dtype).removeprefix("torch.")
            if "|" in allowed and dtype in allowed.split("|"):
                allowed = sizes.setdefault("dtype", dtype)
            if dtype != allowed:
                raise TypeError(f"{name} is {dtype}, and must be {allowed.replace('|', ' or ')}")
            if len(shape) != len(axes):
                raise ValueError(f"{name} must be [{', '.join(axes)}], not {list(shape)}")
            for axis, size in zip(axes, shape, strict=True):
                if axis.isidentifier() and sizes.setdefault(axis, size) < 1:
                    raise ValueError(f"{name} is empty: {list(shape)}")
        for (name, (_, *axes)), (shape, _) in given:
            if (wanted := [_size(axis, sizes) for axis in axes]) != list(shape):
                raise ValueError(
                    f"{name} must be [{', '.join(axes)}] = {wanted}, not {list(shape)}"
                )
        return sizes


def _size(axis: str, sizes: dict[str, Any]) -> int:
    ((times, letter, more),) = _AXIS.findall(axis)
    return int(int(times or 1) * sizes[letter] + int(more or 0))
