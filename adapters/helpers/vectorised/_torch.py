"""PyTorch under NumPy's names, making its tensors on one device."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import torch


class Namespace:
    """Stands where a topic expects `numpy`. A name not defined here is torch's own, and most of
    those already take `axis` and `keepdims`."""

    bool_ = torch.bool

    def __init__(self, device: str) -> None:
        self.device = torch.device(device)
        for name in ("arange", "empty", "ones", "zeros"):
            setattr(self, name, partial(getattr(torch, name), device=self.device))

    def __getattr__(self, name: str) -> Any:
        return getattr(torch, name)

    @property
    def capturing(self) -> bool:
        """Whether a CUDA graph is being captured."""
        return self.device.type == "cuda" and bool(torch.cuda.is_current_stream_capturing())

    def asarray(self, values: Any, dtype: Any = None) -> Any:
        return torch.as_tensor(values, dtype=dtype, device=self.device)

    def full(self, shape: Any, fill_value: Any, dtype: Any = None) -> Any:
        size = (shape,) if isinstance(shape, int) else shape
        return torch.full(size, fill_value, dtype=dtype, device=self.device)

    def copy(self, array: Any) -> Any:
        return array.clone(memory_format=torch.contiguous_format)

    def errstate(self, **_: str) -> AbstractContextManager[None]:
        return nullcontext()

    def minimum(self, first: Any, second: Any) -> Any:
        tensor, other = self._tensor_first(first, second)
        return torch.clamp(tensor, max=other)

    def maximum(self, first: Any, second: Any) -> Any:
        tensor, other = self._tensor_first(first, second)
        return torch.clamp(tensor, min=other)

    def _tensor_first(self, first: Any, second: Any) -> tuple[Any, Any]:
        return (second, first) if torch.is_tensor(second) else (self.asarray(first), second)

    def where(self, condition: Any, first: Any, second: Any) -> Any:
        return torch.where(self.asarray(condition), first, second)

    def min(self, array: Any, axis: Any = (), keepdims: bool = False) -> Any:
        return torch.amin(array, axis, keepdims)

    def max(self, array: Any, axis: Any = (), keepdims: bool = False) -> Any:
        return torch.amax(array, axis, keepdims)

    def argmin(self, array: Any, axis: int | None = None) -> Any:
        return torch.argmin(array.byte() if array.dtype == torch.bool else array, axis)

    def argmax(self, array: Any, axis: int | None = None) -> Any:
        return torch.argmax(array.byte() if array.dtype == torch.bool else array, axis)

    def argsort(self, array: Any, axis: int = -1, kind: str | None = None) -> Any:
        return torch.argsort(array, dim=axis, stable=kind == "stable")

    def sort(self, array: Any, axis: int = -1) -> Any:
        return torch.sort(array, dim=axis).values

    def cumsum(self, array: Any, axis: int = 0, dtype: Any = None) -> Any:
        return torch.cumsum(array, axis, dtype=dtype)

    def flatnonzero(self, array: Any) -> Any:
        return torch.nonzero(array.reshape(-1))[:, 0]

    def flip(self, array: Any, axis: int = 0) -> Any:
        return torch.flip(array, (axis,))

    def repeat(self, array: Any, repeats: Any, axis: int | None = None) -> Any:
        return torch.repeat_interleave(array, repeats, dim=axis)

    def take_along_axis(self, array: Any, indices: Any, axis: int) -> Any:
        return torch.take_along_dim(array, indices.long(), axis)

    def sum_rows(self, table: Any, rows: Any) -> Any:
        """For each line of `rows`, the sum of those rows of `table`. NumPy has no such call."""
        starts = torch.arange(0, rows.numel(), rows.shape[1], device=self.device)
        # F.embedding_bag's checks take longer than summing one frame does.
        return torch.embedding_bag(table, rows.reshape(-1), starts)[0]

    def array_equal(self, first: Any, second: Any) -> bool:
        return bool(torch.equal(first, second))
