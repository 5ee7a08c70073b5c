"""What BACKEND means on the command line."""

from __future__ import annotations

import ast
import difflib
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from portproof.adapters.backend import Pins, bundled, bundled_names
from portproof.adapters.server import address

_VERSION = re.compile(r"[0-9][0-9A-Za-z.+!]*")
_LOCKFILES = (".lock", ".toml", ".txt", ".in", ".yml", ".yaml")
#: A script, an ELF file, and Mach-O for one architecture or for several.
_PROGRAMS = (b"#!", b"\x7fELF", b"\xcf\xfa", b"\xca\xfe")
_INSTEAD = {
    ".json": ". To compare stored results, use `portproof diff`; times are compared within one run",
    **dict.fromkeys((".so", ".dylib", ".c", ".cpp"), ". Call it from a port, through ctypes"),
    ".cu": ". Launch it from a port, with portproof.adapters.cuda.Kernels",
}


class BadTarget(ValueError):
    """The text names no backend."""


@dataclass(frozen=True)
class Target:
    #: As typed.
    name: str
    #: The bundled backend that it is, or that a port's file says it extends.
    backend: str | None = None
    version: str | None = None
    #: A port's absolute path, or its module's name.
    port: str | None = None
    is_file: bool = False
    python: str | None = None
    source: str | None = None
    #: The worker's working folder, if it is not the host's.
    folder: str | None = None
    #: The absolute path of a lockfile or requirements file that describes its environment; what
    #: is to be installed, once that has been read; and what of the file is left out.
    lockfile: str | None = None
    pins: Pins | None = None
    notices: tuple[str, ...] = ()
    #: Whether it is a running server. Its name is then its address, without any credentials.
    is_server: bool = False

    @property
    def anywhere(self) -> str:
        """The backend as it can be typed from any folder of this machine."""
        if self.is_server:
            return self.name
        what = self.port or "==".join(filter(None, [self.backend, self.version]))
        return "@".join(filter(None, [what, self.python or self.lockfile]))


def parse_target(text: str, python: str | None = None, source: str | None = None) -> Target:
    """Read `NAME`, `NAME==VERSION`, a file or a module, with `@PYTHON` or `@FILE` after any."""
    if address.is_address(text):
        return _server(text)
    what, lockfile = text, None
    if "@" in text and not os.path.isfile(text):
        # Either path may have an @ of its own.
        cuts = [index for index, letter in enumerate(text) if letter == "@"]
        cut = next((index for index in cuts if os.path.isfile(text[:index])), cuts[0])
        what, python = text[:cut], text[cut + 1 :]
        if _is_lockfile(place := os.path.expanduser(python)):
            lockfile, python = os.path.abspath(place), None
    interpreter = None if python is None else _interpreter(python)
    backend, version = _bundled(what)
    port, is_file = None, False
    if backend is None:
        port, is_file = _port(what)
        if is_file and (extended := _extends(Path(port))):
            backend, version = _bundled(extended)
            if backend is None:
                raise BadTarget(f"{what} extends {extended!r}, which is not a bundled backend")
    tree = None
    if source is not None and backend and bundled(backend).takes_source:
        tree = os.path.abspath(os.path.expanduser(source))
        if not os.path.isdir(tree):
            raise BadTarget(f"the source tree {source} is not a folder")
    return Target(text, backend, version, port, is_file, interpreter, tree, lockfile=lockfile)


def _server(text: str) -> Target:
    try:
        address.Credentials.of(name := address.public(text))
    except address.BadAddress as error:
        raise BadTarget(str(error)) from None
    return Target(name, is_server=True)


def _bundled(text: str) -> tuple[str | None, str | None]:
    name, pinned, version = text.partition("==")
    name = name.lower().replace("_", "-")
    if name not in bundled_names():
        if pinned and not os.path.exists(text):
            raise BadTarget(f"{name} is not a bundled backend{_hint(name)}")
        return None, None
    if pinned and not _VERSION.fullmatch(version):
        raise BadTarget(f"{version!r} in {text} is not a version")
    return name, version or None


def _port(text: str) -> tuple[str, bool]:
    path = os.path.abspath(os.path.expanduser(text))
    if os.path.isfile(path):
        if not (path.lower().endswith(".py") or _is_python(Path(path))):
            how = _INSTEAD.get(Path(path).suffix.lower(), "")
            raise BadTarget(f"{text} is not Python source, which a port must be{how}")
        return path, True
    if not text.lower().endswith(".py") and all(part.isidentifier() for part in text.split(".")):
        return text, False
    if os.path.isdir(path):
        raise BadTarget(f"{text} is a folder; name a Python file, or a module without slashes")
    raise BadTarget(f"{text!r} is not a file, a module or a bundled backend{_hint(text)}")


def _is_python(path: Path) -> bool:
    """For a file without Python's suffix. JSON parses as Python too, but defines nothing."""
    try:
        body = ast.parse(path.read_bytes()).body if path.stat().st_size < 2**20 else []
    except (OSError, SyntaxError, ValueError, RecursionError):
        return False
    return any(isinstance(node, (ast.FunctionDef, ast.Import, ast.ImportFrom)) for node in body)


def _hint(name: str) -> str:
    if re.match(r"[\w.-]+:\d+(/|$)", name):
        return "; a server's address begins with http:// or https://"
    near = difflib.get_close_matches(name.lower(), bundled_names(), n=1)
    return f"; did you mean {near[0]}?" if near else f" ({', '.join(bundled_names())})"


def not_a_module(name: str) -> BadTarget:
    """The error for a name that turned out not to be importable."""
    return BadTarget(f"{name} is not a file, a module or a bundled backend{_hint(name)}")


def _is_lockfile(path: str) -> bool:
    """Some file systems have every file executable, so a program is told by how it begins."""
    if path.lower().endswith(_LOCKFILES):
        return not os.path.isdir(path)
    if not (os.path.isfile(path) and os.access(path, os.R_OK)):
        return False
    with open(path, "rb") as file:
        return not file.read(4).startswith(_PROGRAMS)


def _interpreter(python: str) -> str:
    """An absolute path that is not resolved, since a virtual environment's python is a link."""
    path = os.path.expanduser(python)
    found = shutil.which(os.path.join(path, "bin", "python") if os.path.isdir(path) else path)
    if not found:
        raise BadTarget(f"there is no Python interpreter at {python!r}")
    return os.path.abspath(found)


def _extends(path: Path) -> str | None:
    """A file's `EXTENDS = "..."`, which chooses the environment in which the file will run."""
    try:
        body = ast.parse(path.read_bytes()).body
    except (OSError, SyntaxError, ValueError):
        return None  # The worker says why.
    for node in body:
        match node:
            case ast.Assign(targets=[ast.Name("EXTENDS")], value=ast.Constant(str() as name)):
                return name
    return None
