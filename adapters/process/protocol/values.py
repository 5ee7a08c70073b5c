"""Turning arguments into what a backend takes, and its results into what the pipe carries."""

from __future__ import annotations

import itertools
import numbers
import reprlib
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.process.protocol.sparse import block_of, far_end
from portproof.adapters.process.protocol.wire import Bfloat16Bits, Opaque, bfloat16, is_bfloat16
from portproof.adapters.signals import CannotCheck, ran_on

_DEEPEST = 32


def is_tensor(value: Any) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def map_arrays(change: Callable[[Any], Any], value: Any) -> Any:
    """A copy of lists and dicts, with `change` applied to each array or tensor in them."""
    if isinstance(value, list):
        return [map_arrays(change, item) for item in value]
    if isinstance(value, dict):
        return {key: map_arrays(change, item) for key, item in value.items()}
    return change(value) if isinstance(value, np.ndarray) or is_tensor(value) else value


def arrays_in(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            yield from arrays_in(item)
    elif isinstance(value, np.ndarray) or is_tensor(value):
        yield value


def to_numpy(array: NDArray[Any]) -> NDArray[Any]:
    if isinstance(array, Bfloat16Bits):
        raise CannotCheck(f"bfloat16 arrays need ml_dtypes: install it for {sys.executable}")
    return np.asarray(array)


def to_tensor(array: NDArray[Any], device: str) -> Any:
    import torch

    if device != "cpu" and (block := block_of(array)) is not None:
        ending = to_tensor(block, device)  # Only this crosses the bus.
        zeros = ending.new_zeros(array.shape)
        zeros[far_end(block)] = ending
        return zeros
    if is_bfloat16(array):
        return torch.from_numpy(np.asarray(array).view(np.int16)).view(torch.bfloat16).to(device)
    return torch.from_numpy(array).to(device)


class TooLarge(Exception):
    """A result has more numbers than the host is ready to take in."""


class Budget:
    """How many more numbers the results of one request may hold."""

    def __init__(self, most: int | None = None) -> None:
        self.left = sys.maxsize - 1 if most is None else most

    def spend(self, count: int) -> None:
        self.left -= count
        if self.left < 0:
            raise TooLarge

    def listed(self, items: Iterable[Any]) -> list[Any]:
        """The items, of which an endless generator gives only enough to overspend."""
        return list(itertools.islice(items, self.left + 1))


def numbers_in(value: Any) -> int:
    """What `plain` would spend on a value that is plain already."""
    if isinstance(value, (list, tuple, dict)):
        items = value.values() if isinstance(value, dict) else value
        return len(value) + sum(map(numbers_in, items))
    return value.size if isinstance(value, np.ndarray) else 0


def plain(
    value: Any,
    foreign: Callable[[Any], Any] | None = None,
    depth: int = 0,
    budget: Budget | None = None,
) -> Any:
    """A result as scalars, lists, dicts and NumPy arrays, sharing no storage with the backend.

    `foreign` converts the arrays of another framework. Raises `TooLarge`, before anything is
    copied, for a part that overspends the budget.
    """
    kind = type(value)
    if kind is int:
        return value if value.bit_length() < 4096 else Opaque("an enormous integer")
    if value is None or kind in (float, bool):
        return value
    if depth > _DEEPEST:
        return Opaque("a value nested without end")
    budget = budget or Budget()
    if isinstance(value, (list, tuple, str, set, frozenset, Mapping)):
        budget.spend(len(value))
    if isinstance(value, (list, tuple)):
        return [plain(item, foreign, depth + 1, budget) for item in value]
    if isinstance(value, (np.ndarray, np.generic)):
        budget.spend(value.size)
        return _plain_array(value, depth)
    if is_tensor(value):
        budget.spend(value.numel())
        return _plain_tensor(value)
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, (float, str)):
        return float(value) if isinstance(value, float) else str(value)
    if isinstance(value, Mapping):
        return {str(key): plain(item, foreign, depth + 1, budget) for key, item in value.items()}
    if isinstance(value, (set, frozenset)):
        simple = all(type(item) in (int, str) for item in value)
        return set(value) if simple else Opaque(reprlib.repr(value))
    if hasattr(value, "shape") or hasattr(value, "__array__"):
        if any(word in str(getattr(value, "device", "")).lower() for word in ("cuda", "gpu")):
            ran_on("gpu")
        return plain((foreign or np.asarray)(value), None, depth + 1, budget)
    if hasattr(value, "__index__"):
        return value.__index__()
    is_sequence = hasattr(value, "__getitem__") and hasattr(value, "__len__")
    if (is_sequence or isinstance(value, Iterable)) and not isinstance(value, (bytes, bytearray)):
        return plain(budget.listed(value), foreign, depth, budget)
    return Opaque(reprlib.repr(value))


def _plain_array(value: Any, depth: int) -> Any:
    dtype = value.dtype
    if dtype.kind in "biu" and isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Bfloat16Bits):
        return value.copy()
    if dtype.name == "bfloat16":
        return np.array(value, order="C")
    if dtype.kind in "biuf" and dtype.isbuiltin != 2:
        return np.array(value, dtype.newbyteorder("="), order="C")
    if dtype.kind in "OU" or dtype.names:
        return plain(value.tolist(), None, depth + 1)
    return Opaque(f"an array of {dtype.name}")


def _plain_tensor(tensor: Any) -> Any:
    import torch

    if tensor.is_cuda:
        ran_on("gpu")
    copy = tensor.detach().to("cpu", copy=True).contiguous()
    if copy.dtype == torch.bfloat16:
        return bfloat16(copy.view(torch.int16).numpy())
    try:
        return copy.numpy()
    except TypeError:
        return Opaque(f"a tensor of {copy.dtype}")
