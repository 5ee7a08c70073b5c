"""Declaring the shapes of an op's arrays, so that its reference refuses any others."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np

F = TypeVar("F", bound=Callable[..., Any])
_AXIS = re.compile(r"(\d*)([A-Za-z]+)([+-]\d+)?")


class ShapeError(ValueError):
    """An array has the wrong rank, or its shape disagrees with another's."""


def shaped(**layouts: str) -> Callable[[F], F]:
    """Name each array's axes, as in `ids="B W L", pool="B 2W", bonus="B L+1"`.

    A name's size is taken from the first array that has it alone. An op whose reference is marked
    so gets the clause `refuses-malformed-arrays`.
    """
    axes = {name: _AXIS.findall(layout) for name, layout in layouts.items()}

    def decorate(reference: F) -> F:
        parameters = list(inspect.signature(reference).parameters)

        def require_shapes(**given: Any) -> None:
            sizes: dict[str, int] = {}
            for name in (name for name in axes if name in given):
                shape = np.shape(given[name])
                wanted = tuple(
                    int(times or 1) * sizes.setdefault(axis, size) + int(plus or 0)
                    for (times, axis, plus), size in zip(axes[name], shape, strict=False)
                )
                if wanted != shape or len(shape) != len(axes[name]):
                    known = ", ".join(f"{axis} = {size}" for axis, size in sizes.items())
                    raise ShapeError(f"{name} is {list(shape)}, not [{layouts[name]}] ({known})")

        @functools.wraps(reference)
        def checked(*in_order: Any, **by_name: Any) -> Any:
            require_shapes(**dict(zip(parameters, in_order, strict=False)), **by_name)
            return reference(*in_order, **by_name)

        vars(checked)["require_shapes"] = require_shapes
        return cast(F, checked)

    return decorate
