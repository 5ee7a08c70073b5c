"""Arithmetic that a GPU has and Triton's interpreter does not: bfloat16's, and libdevice's.

Left alone, the interpreter adds bfloat16's bits as integers, and truncates where a GPU rounds.
"""

from __future__ import annotations

import functools
import inspect
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import triton.language as tl
from triton.language.extra import libdevice
from triton.language.extra.cuda import libdevice as cuda_libdevice
from triton.runtime import interpreter
from triton.runtime.interpreter import TensorHandle

from portproof.adapters.process.worker.triton.wrapping import wrap

_AS_IN_NUMPY = (
    "ceil cos cosh exp exp2 expm1 floor log log10 log1p log2 rint sin sinh sqrt tan tanh trunc"
)
_LIBDEVICE: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in _AS_IN_NUMPY.split()},
    "erf": np.vectorize(math.erf, otypes=[float]),
    "pow": np.power,
    "rsqrt": lambda x: 1 / np.sqrt(x),
}
_LIBDEVICE_TYPES = (tl.float32, tl.float64)


def install() -> None:
    builder = interpreter.InterpreterBuilder
    for name in ("binary_op", "unary_op", "create_clampf", "create_dot", "create_fma"):
        wrap(builder, name, _in_float32)
    wrap(builder, "cast_impl", _cast)
    builder.get_bf16 = lambda builder, value: _narrow(np.array([value]))
    for name in ("ReduceOps", "ScanOps"):
        wrap(getattr(interpreter, name), "apply_impl", _reduce)
    for name, _ in inspect.getmembers(libdevice, inspect.isfunction):
        for module in (libdevice, cuda_libdevice):
            setattr(module, name, functools.partial(_call_libdevice, name))


def _is_bfloat16(value: Any) -> bool:
    # A comparison's result keeps the type of what was compared.
    return (
        isinstance(value, TensorHandle) and value.dtype == tl.bfloat16 and value.data.dtype != bool
    )


def _widen(value: Any) -> Any:
    if not _is_bfloat16(value):
        return value
    return TensorHandle((value.data.astype(np.uint32) << 16).view(np.float32), tl.float32)


def _narrow(values: Any) -> Any:
    """To the nearest, and to the even one of two."""
    bits = np.asarray(values, np.float32).view(np.uint32)
    rounded = (bits + np.uint32(0x7FFF) + (bits >> 16 & 1)) >> 16
    return TensorHandle(np.where(np.isnan(values), 0x7FFF, rounded).astype(np.uint16), tl.bfloat16)


def _in_float32(create: Any, builder: Any, *args: Any) -> Any:
    result = create(builder, *map(_widen, args))
    *_, last = (arg for arg in args if isinstance(arg, TensorHandle))
    return _narrow(result.data) if _is_bfloat16(last) and result.data.dtype != bool else result


def _cast(cast: Any, builder: Any, source: Any, to: Any) -> Any:
    source = _widen(source)
    return _narrow(source.data) if to.scalar == tl.bfloat16 else cast(builder, source, to)


def _reduce(apply: Any, reduction: Any, tensors: Any) -> Any:
    if any(_is_bfloat16(tensor.handle) for tensor in tensors):
        raise NotImplementedError("it has no reductions or scans in bfloat16")
    return apply(reduction, tensors)


def _call_libdevice(name: str, *args: Any, **kwargs: Any) -> Any:
    """The first argument gives the result its type and shape."""
    if name in _LIBDEVICE and isinstance(args[0], tl.tensor) and args[0].dtype in _LIBDEVICE_TYPES:
        data = [x.handle.data if isinstance(x, tl.tensor) else getattr(x, "value", x) for x in args]
        with np.errstate(all="ignore"):
            values = np.asarray(_LIBDEVICE[name](*data), data[0].dtype)
        if values.shape == data[0].shape:
            return tl.tensor(TensorHandle(values, args[0].handle.dtype), args[0].type)
    raise NotImplementedError(f"it has no libdevice.{name} for these arguments")
