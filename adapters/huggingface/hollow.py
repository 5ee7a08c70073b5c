"""Runs torch code for its shapes alone, so that a 12-megapixel photo costs no more than an icon.

A shape-only tensor, here called hollow, is one number repeated by strides of 0. Pixels and weights
are made so, and inside `Hollow()` so is whatever is computed from them, with the shape that torch's
rules give it. Sizes, grids, masks and indices come from neither, so they are computed as usual.
"""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_map

#: A result with fewer elements gets storage of its own, since code may write real values to it.
_SMALL = 2**12
#: A new blank tensor with more is hollow from the start: a canvas, or an attention mask.
_HUGE = 2**21
_BLANKS = frozenset({"zeros", "ones", "full", "empty"})
#: The first steps on a picture or a clip, whose results are hollow whatever they are given.
_FIRST_STEPS = re.compile("upsample|reflection_pad1d|_fft_r2c|^roll$")
#: Some processors call these for each id of a prompt, so they take the shortest way.
_PER_TOKEN = frozenset({torch.ops.aten.eq.Scalar, torch.ops.aten._local_scalar_dense.default})
_REMEMBERED = 20_000
_known: dict[tuple[Any, ...], Any] = {}


def hollow(shape: Sequence[int], dtype: torch.dtype = torch.float32) -> torch.Tensor:
    """Its one number is 1, since some encoders take an image of zeros for padding."""
    return torch.ones((), dtype=dtype).expand(tuple(shape))


def _holds_content(dtype: torch.dtype) -> bool:
    return bool(dtype.is_floating_point or dtype.is_complex or dtype == torch.uint8)


def _is_hollow(tensor: torch.Tensor) -> bool:
    if tensor.numel() < 2 or not _holds_content(tensor.dtype):
        return False
    return all(
        step == 0 or size == 1 for size, step in zip(tensor.shape, tensor.stride(), strict=True)
    )


def _is_picture(tensor: torch.Tensor) -> bool:
    return bool(tensor.dtype == torch.uint8 and tensor.dim() > 2 and tensor.numel() > _SMALL)


def _leaves(args: Any, kwargs: Any) -> list[Any]:
    every = (*args, *kwargs.values())
    return [x for one in every for x in ([*one, ...] if isinstance(one, (list, tuple)) else [one])]


def _to_meta(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return torch.empty(value.shape, dtype=value.dtype, device="meta")
    return torch.device("meta") if isinstance(value, torch.device) else value


def _from_meta(value: Any) -> Any:
    return _filled(value.shape, value.dtype) if isinstance(value, torch.Tensor) else value


def _filled(shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    if not _holds_content(dtype):
        return torch.zeros(shape, dtype=dtype)
    return torch.ones(shape, dtype=dtype) if math.prod(shape) < _SMALL else hollow(shape, dtype)


def _common_shape(name: str, args: Any) -> Sequence[int] | None:
    """The shape of a sound call of the commonest kinds, for which torch's own rules are slow."""
    if name in ("mm", "addmm", "bmm"):
        left, right = (matrix.shape for matrix in args[name == "addmm" :][:2])
        return (*left[:-1], right[-1]) if (*left[:-2], left[-1]) == right[:-1] else None
    if name == "cat" and len({(part.dtype, part.dim()) for part in args[0]}) == 1:
        shapes, axis = [list(part.shape) for part in args[0]], args[1] if len(args) > 1 else 0
        length = sum(shape[axis] for shape in shapes)
        for shape in shapes:
            shape[axis] = length
        return shapes[0] if shapes.count(shapes[0]) == len(shapes) else None
    return args[0].shape if name == "_softmax" else None


def _one_element(value: Any) -> Any:
    if isinstance(value, torch.Tensor):
        return value.as_strided((1,) * value.dim(), (0,) * value.dim())
    return value


class Hollow(TorchDispatchMode):  # type: ignore[misc]
    """While it is active, no arithmetic is done on hollow tensors, and no image is resized."""

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # Nothing is compiled here, and the guard against it slows every call.

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        kwargs = kwargs or {}
        if func in _PER_TOKEN and not _holds_content(args[0].dtype):
            return func(*args, **kwargs)
        name = func.overloadpacket.__name__
        if name == "view_as_complex" and _is_hollow(args[0]):
            return hollow(args[0].shape[:-1], torch.complex64)
        if name == "view_as_real" and _is_hollow(args[0]):
            return hollow((*args[0].shape, 2))
        if func.is_view or torch.Tag.inplace_view in func.tags:
            return func(*args, **kwargs)
        tensors = [t for t in _leaves(args, kwargs) if isinstance(t, torch.Tensor)]
        if name.removeprefix("new_").removesuffix("_like") in _BLANKS:
            return _blank(func, args, kwargs)
        hollows = [_is_hollow(tensor) for tensor in tensors]
        is_first_step = _FIRST_STEPS.search(name) and _holds_content(tensors[0].dtype)
        if not (any(hollows) or is_first_step or any(map(_is_picture, tensors))):
            return func(*args, **kwargs)
        if func._schema.is_mutable:
            return args[0] if hollows[0] else func(*args, **kwargs)
        if name in ("_unsafe_view", "_local_scalar_dense"):
            return func(*args, **kwargs)
        if (torch.Tag.pointwise in func.tags or name == "_to_copy") and all(
            tensor.numel() for tensor in tensors
        ):
            shape = torch.broadcast_tensors(*tensors)[0].shape
            one = func(*map(_one_element, args), **kwargs)
            if _holds_content(one.dtype):
                return _filled(shape, one.dtype)
            if all(hollows):
                return one.expand(shape)
            return func(*args, **kwargs)
        if (shape := _common_shape(name, args)) is not None:
            return _filled(shape, tensors[0].dtype)
        if name == "index":
            return _index(func, *args)
        try:
            shapes = _shapes(func, args, kwargs)
        except Exception:  # The shape depends on values, or the call is wrong and must say so.
            return func(*args, **kwargs)
        return tree_map(_from_meta, shapes)


def _shapes(func: Any, args: Any, kwargs: Any) -> Any:
    """The result on the meta device. That is slow, and loops over tiles ask again and again."""
    leaves = _leaves(args, kwargs)
    key = func, *kwargs, *((x.shape, x.dtype) if torch.is_tensor(x) else x for x in leaves)
    if key not in _known:
        if len(_known) > _REMEMBERED:
            _known.clear()
        _known[key] = func(*tree_map(_to_meta, args), **tree_map(_to_meta, kwargs))
    return _known[key]


def _blank(func: Any, args: Any, kwargs: Any) -> Any:
    shape = next((a for a in args if isinstance(a, (list, tuple))), None)
    if torch.Size(args[0].shape if shape is None else shape).numel() >= _HUGE:
        like = func(*tree_map(_to_meta, args), **{**kwargs, "device": "meta"})
        if _holds_content(like.dtype):
            return hollow(like.shape, like.dtype)
    return func(*args, **kwargs)


def _index(func: Any, source: torch.Tensor, indices: Sequence[Any]) -> Any:
    """Indices are applied for real, so that a mask picks its rows and a bad index raises."""
    used = sum(i.dim() if i is not None and i.dtype == torch.bool else 1 for i in indices)
    rest = source.shape[used:]
    thin = func(hollow((*source.shape[:used], *[1] * len(rest)), source.dtype), indices)
    shape = (*thin.shape[: thin.dim() - len(rest)], *rest)
    return _filled(shape, source.dtype)
