"""Where arrays lie in memory: odd layouts, reused buffers, and who changed or shares what."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

import numpy as np

from portproof.adapters.process.protocol.values import is_tensor, map_arrays


def laid_out(arguments: dict[str, Any], layout: str) -> dict[str, Any]:
    """The arguments with their arrays in one of `messages.Layout`."""
    mode, _, which = layout.partition("-")
    chosen = itertools.cycle([which != "odd", which != "even"])
    return dict(map_arrays(lambda a: _laid_out(a, mode) if next(chosen) else a, arguments))


def _laid_out(array: Any, mode: str) -> Any:
    shape = tuple(array.shape)
    if not shape:
        return array

    def zeros(shape: tuple[int, ...]) -> Any:
        return array.new_zeros(shape) if is_tensor(array) else np.zeros(shape, array.dtype)

    if mode == "strided":
        view = zeros((*shape[:-1], 2 * shape[-1]))[..., ::2]
    elif mode == "misaligned":
        view = zeros((math.prod(shape) + 1,))[1:].reshape(shape)
    else:
        axes = tuple(reversed(range(len(shape))))
        backwards = zeros(shape[::-1])
        view = backwards.permute(axes) if is_tensor(array) else backwards.transpose(axes)
    view[...] = array
    return view


def refill(old: Any, new: Any) -> Any:
    """`old` with the contents of `new`, wherever it has room for them; elsewhere `new`."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old[:] = map(refill, old, new)
    elif isinstance(old, dict) and isinstance(new, dict) and old.keys() == new.keys():
        old.update({key: refill(old[key], new[key]) for key in old})
    elif _alike(old, new) and is_tensor(old):
        old.data.copy_(new)
    elif _alike(old, new) and old.flags.writeable:
        old[...] = new
    else:
        return new
    return old


def identical(one: Any, other: Any) -> bool:
    """Whether two plain values are the same, bit for bit."""
    if isinstance(one, np.ndarray) or isinstance(other, np.ndarray):
        return _alike(one, other) and one.tobytes() == other.tobytes()
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(identical, one, other))
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(identical(one[key], other[key]) for key in one)
    return repr(one) == repr(other)


def aliases(
    arguments: Mapping[str, Any], result: Any, foreign: Callable[[Any], Any] | None
) -> list[str]:
    """The arguments that share storage with the result, and "result" if its parts do."""
    parts = list(_views(result, foreign))
    found = [
        name
        for name, value in arguments.items()
        if any(_overlap(view, part) for view in _views(value, foreign) for part in parts)
    ]
    if any(itertools.starmap(_overlap, itertools.combinations(parts, 2))):
        found.append("result")
    return found


def _alike(one: Any, other: Any) -> bool:
    both = all(isinstance(x, np.ndarray) for x in (one, other)) or all(map(is_tensor, (one, other)))
    return both and one.shape == other.shape and one.dtype == other.dtype


def _views(value: Any, foreign: Callable[[Any], Any] | None) -> Iterator[tuple[Any, Any]]:
    """Each array in any container, of any framework, with a NumPy view of it."""
    is_ours = is_tensor(value) or (isinstance(value, np.ndarray) and value.dtype != object)
    if is_ours:
        yield value, _bytes_view(value)
    elif getattr(value, "shape", ()) and not isinstance(value, np.ndarray):
        yield value, _bytes_view((foreign or np.asarray)(value))
    elif isinstance(value, Collection) and not isinstance(value, (str, bytes)):
        for item in value.values() if isinstance(value, Mapping) else value:
            yield from _views(item, foreign)


def _overlap(one: tuple[Any, Any], other: tuple[Any, Any]) -> bool:
    return one[0] is other[0] or bool(np.shares_memory(one[1], other[1]))


def _bytes_view(array: Any) -> Any:
    """For a tensor, a NumPy array over the same addresses, which is never read."""
    if not is_tensor(array):
        return array
    if not array.numel():
        return np.empty(0)
    size = array.element_size()

    class Addresses:
        __array_interface__ = {  # noqa: RUF012
            "version": 3,
            "data": (array.data_ptr(), True),
            "shape": tuple(array.shape),
            "strides": tuple(size * stride for stride in array.stride()),
            "typestr": f"|V{size}",
        }

    return np.asarray(Addresses())
