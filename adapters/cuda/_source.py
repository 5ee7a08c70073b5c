"""A kernel file, with the folders and macros that it is compiled with."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from portproof.adapters.signals import CannotCheck

_INCLUDE = re.compile(rb'#\s*include\s*["<]([^">\n]+)')
_COMMENT = re.compile(rb"//[^\n]*|/\*.*?\*/", re.DOTALL)
#: A declaration that reaches `;`, `=` or `[` before any bracket is no function's.
_VARIABLE = re.compile(rb"([^;{}()\n]*\b__(?:device|constant)__\b[^;{}()=\[#]*?)(\w+)\s*[;=\[]")


@dataclass(frozen=True)
class Source:
    path: Path
    include: tuple[Path, ...] = ()
    #: Each macro's name and text.
    defines: tuple[tuple[str, str], ...] = ()

    def require(self) -> None:
        if not self.path.is_file():
            raise CannotCheck(f"there is no kernel file {self.path}")
        for folder in self.include:
            if not folder.is_dir():
                raise CannotCheck(f"there is no include folder {folder}")

    def folders(self) -> list[Path]:
        """Where its own headers are. Folders of CUDA's are left out: each compiler brings those."""
        cuda = ("cuda_runtime_api.h", "cub/cub.cuh")
        own = [f for f in self.include if not any((f / name).is_file() for name in cuda)]
        return [self.path.parent, *own]

    def headers(self) -> list[tuple[bytes, bytes]]:
        """Each file of its own that it might include: its name as written, and its text."""
        found: dict[Path, tuple[bytes, bytes]] = {}
        waiting, folders = [self.path], self.folders()
        while waiting:
            including = waiting.pop()
            names = _INCLUDE.findall(including.read_bytes())
            for name, folder in itertools.product(names, (including.parent, *folders)):
                path = (folder / os.fsdecode(name)).resolve()
                if path not in found and path.is_file():
                    found[path] = name, path.read_bytes()
                    waiting.append(path)
        return list(found.values())

    def texts(self) -> list[bytes]:
        return [self.path.read_bytes(), *(text for _, text in self.headers())]

    def launches(self) -> bool:
        """Whether it has a launch with `<<< >>>`, and so host code."""
        return any(b"<<<" in code for code in self._code())

    def variables(self) -> list[str]:
        """Its variables on the device that may change. Only the host can write a `__constant__`."""
        code = b"\n".join(self._code())
        others = b"const|constexpr|operator|define" + b"|__constant__" * (b"ToSymbol" not in code)
        return [
            name.decode()
            for head, name in _VARIABLE.findall(code)
            if not re.search(rb"\b(?:%b)\b" % others, head + name)
        ]

    def _code(self) -> Iterator[bytes]:
        return (_COMMENT.sub(b"", text) for text in self.texts())
