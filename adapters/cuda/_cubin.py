"""What a cubin says about its kernels' parameters."""

from __future__ import annotations

import struct
from collections.abc import Iterator

from portproof.adapters.cuda import _elf

_SECTION = ".nv.info."
_WITH_PAYLOAD = 4
_PARAMETER, _LARGE_PARAMETER = 0x17, 0x45
#: A cubin keeps sizes and no types, so a parameter may be anything of its size.
_LETTERS = {1: "bB?", 2: "hH", 4: "iIf", 8: "qQdP"}


def parameters(cubin: bytes) -> dict[str, list[tuple[str, int]]]:
    """For each kernel's parameters: the letters of the `struct` module that fit, and the size."""
    return {
        name.removeprefix(_SECTION): [(_LETTERS.get(n, "x"), n) for _, n in sorted(_sizes(data))]
        for name, data in _elf.sections(cubin).items()
        if name.startswith(_SECTION)
    }


def _sizes(attributes: bytes) -> Iterator[tuple[int, int]]:
    """The position and size of each parameter."""
    at = 0
    while at < len(attributes):
        form, attribute, length = struct.unpack_from("<BBH", attributes, at)
        at += 4
        if attribute in (_PARAMETER, _LARGE_PARAMETER):
            position, bits = struct.unpack_from("<4xH2xI", attributes, at)
            yield position, bits >> 18 if attribute == _PARAMETER else bits & 0xFFFF
        if form == _WITH_PAYLOAD:
            at += length
