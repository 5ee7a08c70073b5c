"""Asking a compiler about one function: its parameters' types, and its structs' layouts.

So a port names a struct's fields, and never repeats their types or offsets.
"""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

HEADER = Path(__file__).with_name("probe.h")
ENTRY_HEADER = HEADER.with_name("entry.h")

_COUNT, _ROW = struct.Struct("q"), struct.Struct("3q")


class Place(NamedTuple):
    """Where a value goes: an argument, or with a `path` such as "beams.ids", a field of one."""

    argument: int
    path: str = ""

    def __str__(self) -> str:
        return f"{self.path and f'{self.path} of '}argument {self.argument + 1}"


class Wanted(NamedTuple):
    """A function, by the C++ expression that names it, and the fields that a port sets."""

    name: str
    on_host: bool = False
    fields: tuple[Place, ...] = ()


class Slot(NamedTuple):
    #: The letters of the `struct` module that it might have. "x" is a struct, and "v" is void.
    letters: str
    size: int = 8
    offset: int = 0


@dataclass(frozen=True)
class Signature:
    parameters: Sequence[Slot]
    result: Slot = field(default=Slot("v"))
    fields: Mapping[Place, Slot] = field(default_factory=dict)
    #: For each argument that is a struct: its bytes as `T{}` leaves them.
    blanks: Mapping[int, bytes] = field(default_factory=dict)


def text(wanted: Wanted, tag: str = "") -> str:
    """C++ to put after the file and `HEADER`. Its symbols end in `tag`."""
    function = f"portproof_function_{tag}()"
    lines = [f"using portproof_function_{tag} = decltype(&{wanted.name});"]
    for index in _structs(wanted):
        kind = f"portproof_struct_{index}"
        lines.append(f"using {kind} = decltype(portproof::parameter<{index}>({function}))::Type;")
        lines.append(f"PORTPROOF_DATA {kind} portproof_blank_{index} = {kind}{{}};")
    fields = (f"PORTPROOF_FIELD(portproof_struct_{index}, {path})" for index, path in wanted.fields)
    described = ",\n".join([function, *fields])
    lines.append(f"PORTPROOF_DATA auto portproof_about_{tag} = portproof::describe({described});")
    return "\n".join(lines) + "\n"


def signature(wanted: Wanted, read: Callable[[str, int], bytes], tag: str = "") -> Signature:
    """What `text` compiled to. `read` gives so many bytes of a symbol."""
    symbol = f"portproof_about_{tag}"
    (count,) = _COUNT.unpack(read(symbol, _COUNT.size))
    rows = _ROW.iter_unpack(read(symbol, _COUNT.size + count * _ROW.size)[_COUNT.size :])
    result, *slots = (Slot(chr(letter), size, offset) for letter, size, offset in rows)
    parameters = slots[: len(slots) - len(wanted.fields)]
    return Signature(
        parameters,
        result,
        dict(zip(wanted.fields, slots[len(parameters) :], strict=True)),
        {i: read(f"portproof_blank_{i}", parameters[i].size) for i in _structs(wanted)},
    )


def _structs(wanted: Wanted) -> list[int]:
    return sorted({place.argument for place in wanted.fields})
