"""Holding each load, store and atomic of an interpreted kernel to the tensors that it was given."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from triton.runtime import interpreter

from portproof.adapters.process.worker.triton.wrapping import wrap
from portproof.adapters.signals import Fault

#: The attribute in which a block of pointers remembers the tensor that it came from.
_ORIGIN = "portproof_origin"


class _Tensor(NamedTuple):
    name: str
    first: int
    #: The addresses of its storage, all of which a view may reach.
    begin: int
    end: int


@dataclass
class _Launch:
    #: By the address of their first elements.
    tensors: dict[int, _Tensor] = field(default_factory=dict)
    #: Whether the kernel has made a pointer from an integer. That may be of any tensor at all.
    has_made_pointers: bool = False


_launches: list[_Launch] = []


def install() -> None:
    builder = interpreter.InterpreterBuilder
    # Block pointers and descriptors end in the first two as well.
    wrap(builder, "create_masked_load", _load)
    wrap(builder, "create_masked_store", _store)
    wrap(builder, "create_atomic_rmw", _update)
    wrap(builder, "create_atomic_cas", _swap)
    wrap(builder, "create_int_to_ptr", _make_pointers)
    wrap(interpreter.GridExecutor, "_init_args_hst", _copy_arguments)
    for name in ("addptr", "bitcast", "broadcast", "expand_dims", "reshape", "splat", "trans"):
        wrap(builder, f"create_{name}", _derive)


@contextlib.contextmanager
def within() -> Iterator[None]:
    """Marks one launch."""
    _launches.append(_Launch())
    try:
        yield
    finally:
        _launches.pop()


def _copy_arguments(copy: Any, executor: Any, *given: Any) -> Any:
    """The kernel gets copies of tensors that are not on the CPU."""
    args, kwargs = copied = copy(executor, *given)
    for tensor in _tensors({**dict(zip(executor.arg_names, args, strict=False)), **kwargs}):
        known = _launches[-1].tensors.get(tensor.first)
        if known is None or known.end < tensor.end:
            _launches[-1].tensors[tensor.first] = tensor
    return copied


def _tensors(arguments: Mapping[str, Any]) -> Iterator[_Tensor]:
    for name, value in arguments.items():
        if isinstance(value, tuple):
            yield from _tensors({f"{name}[{at}]": item for at, item in enumerate(value)})
        elif hasattr(value, "untyped_storage"):
            begin = (storage := value.untyped_storage()).data_ptr()
            yield _Tensor(name, value.data_ptr(), begin, begin + storage.nbytes())
        elif hasattr(value, "base"):  # A descriptor, or a tensor that is taken as another type.
            yield from _tensors({name: value.base})


def _origin(pointers: Any) -> _Tensor | None:
    origin: _Tensor | None = getattr(pointers, _ORIGIN, None)
    if origin is None and pointers.data.size == 1 and pointers.dtype.is_ptr():
        return _launches[-1].tensors.get(pointers.data.item())
    return origin


def _derive(create: Any, builder: Any, *args: Any, **kwargs: Any) -> Any:
    result = create(builder, *args, **kwargs)
    source = next(arg for arg in args if isinstance(arg, interpreter.TensorHandle))
    setattr(result, _ORIGIN, _origin(source))
    return result


def _make_pointers(create: Any, *args: Any) -> Any:
    _launches[-1].has_made_pointers = True
    return create(*args)


def _load(create: Any, builder: Any, pointers: Any, mask: Any, *args: Any, **kwargs: Any) -> Any:
    _check(builder, "reads", pointers, mask)
    return create(builder, pointers, mask, *args, **kwargs)


def _store(create: Any, builder: Any, pointers: Any, value: Any, mask: Any, *args: Any) -> Any:
    _check(builder, "writes", pointers, mask)
    return create(builder, pointers, value, mask, *args)


def _update(
    create: Any, builder: Any, how: Any, pointers: Any, value: Any, mask: Any, *args: Any
) -> Any:
    _check(builder, "atomically updates", pointers, mask)
    return create(builder, how, pointers, value, mask, *args)


def _swap(create: Any, builder: Any, pointers: Any, *args: Any) -> Any:
    _check(builder, "atomically updates", pointers, np.True_)
    return create(builder, pointers, *args)


def _check(builder: Any, verb: str, pointers: Any, mask: Any) -> None:
    launch, origin = _launches[-1], _origin(pointers)
    if origin is None and launch.has_made_pointers:
        return
    size = max(1, pointers.get_element_ty().primitive_bitwidth // 8)
    if origin and origin.begin <= pointers.data.min() and pointers.data.max() <= origin.end - size:
        return
    addresses = np.asarray(pointers.data).astype(np.int64)
    strays = np.broadcast_to(np.asarray(mask.data, bool), addresses.shape)
    tensors = [origin] if origin else launch.tensors.values()
    for tensor in tensors:
        strays = strays & ((addresses < tensor.begin) | (addresses > tensor.end - size))
    if not strays.any():
        return
    at, place = int(addresses[strays][0]), "far from every tensor"
    if tensors:
        near = min(tensors, key=lambda tensor: max(tensor.begin - at, at - tensor.end))
        room = (near.end - near.first) // size if near.first else 0
        place = f"at element {(at - near.first) // size} of {near.name}, which has {room}"
    raise Fault(f"program {builder.grid_idx} {verb} out of bounds, {place}")
