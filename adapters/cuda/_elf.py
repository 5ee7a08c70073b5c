"""Sections and symbols of a little-endian ELF64 file, which a cubin is too.

pyelftools would do this, but a worker can count on nothing but NumPy.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

_SECTION = struct.Struct("<I20xQQ24x")
_SYMBOL = struct.Struct("<IBxHQQ")
_THREAD_LOCAL = 6


class Symbol(NamedTuple):
    name: str
    value: int
    size: int
    defined: bool
    thread_local: bool


def sections(image: bytes) -> dict[str, bytes]:
    (table,) = struct.unpack_from("<Q", image, 0x28)
    count, names = struct.unpack_from("<HH", image, 0x3C)
    headers = list(_SECTION.iter_unpack(image[table : table + count * _SECTION.size]))
    strings = headers[names][1]
    return {_text(image, strings + name): image[at : at + size] for name, at, size in headers}


def symbols(image: bytes) -> list[Symbol]:
    found = sections(image)
    return [
        Symbol(_text(found[".strtab"], name), value, size, section != 0, info % 16 == _THREAD_LOCAL)
        for name, info, section, value, size in _SYMBOL.iter_unpack(found[".symtab"])
    ]


def _text(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode(errors="replace")
