"""Messages between host and worker: JSON, with each array's bytes after it. Nothing is pickled."""

from __future__ import annotations

import json
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.process.protocol.sparse import block_of, sparse

_MAGIC = b"PPF1"
_PREFIX = struct.Struct("<4sQI")
_TAG = "$portproof"

#: Fills the buffer with the next bytes.
Fill = Callable[[memoryview], None]


class Garbled(Exception):
    """The bytes on the pipe are not a message."""


@dataclass(frozen=True)
class Opaque:
    """Stands for a value that cannot cross the pipe."""

    text: str

    def __repr__(self) -> str:
        return self.text


class Bfloat16Bits(np.ndarray):  # type: ignore[type-arg, unused-ignore]
    """bfloat16 held as uint16, for an environment without ml_dtypes."""


def is_bfloat16(array: NDArray[Any]) -> bool:
    return isinstance(array, Bfloat16Bits) or array.dtype.name == "bfloat16"


def bfloat16(bits: NDArray[Any]) -> NDArray[Any]:
    """The bfloat16 array with these bits."""
    try:
        import ml_dtypes
    except ImportError:
        return bits.view(np.uint16).view(Bfloat16Bits)
    return np.asarray(bits.view(ml_dtypes.bfloat16))


def encode(message: Any) -> list[memoryview]:
    """The pieces to write, in order."""
    buffers: list[memoryview] = []

    def special(value: Any) -> Any:
        if (block := block_of(value)) is not None:
            return {_TAG: "sparse", "shape": value.shape, "block": block}
        if isinstance(value, np.ndarray):
            buffers.append(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
            dtype = "bfloat16" if is_bfloat16(value) else value.dtype.str
            return {_TAG: "array", "dtype": dtype, "shape": value.shape, "at": len(buffers) - 1}
        if isinstance(value, np.generic):
            return value.item()
        if isinstance(value, Opaque):
            return {_TAG: "opaque", "text": value.text}
        if isinstance(value, (set, frozenset)):
            return {_TAG: "set", "items": list(value)}
        raise TypeError(f"a {type(value).__name__} cannot be sent to or from a worker")

    text = json.dumps(message, default=special, separators=(",", ":")).encode()
    sizes = struct.pack(f"<{len(buffers)}Q", *map(len, buffers))
    return [memoryview(_PREFIX.pack(_MAGIC, len(text), len(buffers)) + sizes + text), *buffers]


def decode(fill: Fill) -> Any:
    """Read one message. Each array is writable, and has storage of its own."""

    def take(size: int) -> NDArray[np.uint8]:
        buffer = np.empty(size, np.uint8)
        if size:
            fill(buffer.data)
        return buffer

    magic, length, count = _PREFIX.unpack(take(_PREFIX.size).data)
    if magic != _MAGIC:
        raise Garbled("something else wrote to the worker's pipe")
    head = take(8 * count + length).tobytes()
    buffers = [take(size) for size in struct.unpack_from(f"<{count}Q", head)]

    def special(value: dict[str, Any]) -> Any:
        kind = value.get(_TAG)
        if kind == "array":
            raw, dtype = buffers[value["at"]], value["dtype"]
            return (bfloat16(raw) if dtype == "bfloat16" else raw.view(dtype)).reshape(
                value["shape"]
            )
        if kind == "sparse":
            return sparse(value["shape"], value["block"])
        if kind == "opaque":
            return Opaque(value["text"])
        return set(value["items"]) if kind == "set" else value

    try:
        return json.loads(head[8 * count :], object_hook=special)
    except (ValueError, TypeError, LookupError) as error:
        raise Garbled(f"the worker's message cannot be read: {error}") from error
