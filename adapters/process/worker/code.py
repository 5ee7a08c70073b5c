"""A digest of the code that answers, so that shards of two versions of it are never merged.

A released package is known by its version, and is left out. All else counts: Portproof's adapters,
a port, what it imports from a checkout or from a package installed from one, and the kernels and
libraries that those files name. Paths do not count, since each runner has its own.
"""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from portproof import adapters
from portproof.adapters.process.worker.server import Server
from portproof.adapters.process.worker.user_files import is_users, may_hold_users

_HEADERS = (".cuh", ".h", ".hpp")
#: Built files count only where a port names one: two builds of one source need not be equal.
_SOURCES = (".py", ".pyx", ".c", ".cc", ".cpp", ".cu", ".rs", *_HEADERS)
_NAMED = (*_SOURCES, ".so", ".dylib", ".ptx", ".cubin")


def digest(server: Server, source: str | None) -> str:
    files: set[Path] = set()
    if server.base:
        files.update(_tree(Path(adapters.__file__).parent))
        package = server.base.package.replace("-", "_")
        files.update(_tree(Path(source, package)) if source else _own_files(package))
    if server.port and server.port.__file__:
        files.update(_own_files(server.port.__package__ or ""))
        files.update(_reached_from(Path(server.port.__file__)))
    each = []
    for path in files:
        with suppress(OSError):
            each.append(hashlib.sha256(path.read_bytes()).digest())
    return hashlib.sha256(b"".join(sorted(each))).hexdigest()[:16]


def _reached_from(port: Path) -> set[Path]:
    """Imports are read and not run, so those inside a function count though it was not called."""
    found, pending, asked = {port}, [port], {"portproof"}
    while pending:
        try:
            nodes = list(ast.walk(ast.parse((path := pending.pop()).read_bytes())))
        except (OSError, SyntaxError, ValueError):
            continue
        for node in nodes:
            for name in {name.partition(".")[0] for name in _imported(node)} - asked:
                asked.add(name)
                files = _own_files(name)
                found.update(files)
                pending += [file for file in files if len(files) < 200 and file.suffix == ".py"]
            text = node.value if isinstance(node, ast.Constant) else None
            if isinstance(text, str) and text.endswith(_NAMED):
                with suppress(OSError, ValueError):
                    if (named := path.parent / text).is_file():
                        found.add(named)
                        found.update(f for f in named.parent.iterdir() if f.suffix in _HEADERS)
    return found


def _imported(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    return [node.module or ""] if isinstance(node, ast.ImportFrom) and not node.level else []


def _own_files(name: str) -> list[Path]:
    """The files of a top-level module or package, unless it is part of Python or a release."""
    name = name.partition(".")[0]
    try:
        spec = None if name in ("", *sys.stdlib_module_names) else importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    places = [Path(place) for place in spec.submodule_search_locations or [spec.origin or ""]]
    folders = [place for place in places if place.is_dir() and may_hold_users(place)]
    return list(filter(is_users, [*places, *(file for place in folders for file in _tree(place))]))


def _tree(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if name[0] != "." and name != "__pycache__"]
        yield from (Path(parent, name) for name in names if name.endswith(_SOURCES))
