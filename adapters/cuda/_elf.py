"""Sections and symbols of a little-endian ELF64 file, which a cubin is too.

pyelftools would do this, but a worker can count on nothing but NumPy.
"""

from __future__ import annotations

import struct
from typing import NamedTuple

_SECTION = struct.Struct("<II16xQQ24x")
_SYMBOL = struct.Struct("<IBxHQQ")
_THREAD_LOCAL = 6
#: The type of a section of zeros, which takes no room in the file.
_ZEROS = 8


class Symbol(NamedTuple):
    name: str
    value: int
    size: int
    defined: bool
    thread_local: bool


def sections(image: bytes) -> dict[str, bytes]:
    headers = _headers(image)
    strings = headers[struct.unpack_from("<H", image, 0x3E)[0]][2]
    return {_text(image, strings + name): image[at : at + size] for name, _, at, size in headers}


def data(image: bytes, symbol: str, size: int) -> bytes:
    """The first bytes of a variable in a cubin, as it starts out."""
    found = sections(image)
    for name, _, section, value, _ in _SYMBOL.iter_unpack(found[".symtab"]):
        if _text(found[".strtab"], name) == symbol:
            _, kind, at, _ = _headers(image)[section]
            return bytes(size) if kind == _ZEROS else image[at + value :][:size]
    raise KeyError(symbol)


def symbols(image: bytes) -> list[Symbol]:
    found = sections(image)
    return [
        Symbol(_text(found[".strtab"], name), value, size, section != 0, info % 16 == _THREAD_LOCAL)
        for name, info, section, value, size in _SYMBOL.iter_unpack(found[".symtab"])
    ]


def _headers(image: bytes) -> list[tuple[int, int, int, int]]:
    (table,) = struct.unpack_from("<Q", image, 0x28)
    (count,) = struct.unpack_from("<H", image, 0x3C)
    return list(_SECTION.iter_unpack(image[table : table + count * _SECTION.size]))


def _text(data: bytes, start: int) -> str:
    return data[start : data.index(0, start)].decode(errors="replace")
