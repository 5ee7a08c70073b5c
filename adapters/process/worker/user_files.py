"""Which code is the user's: all that no release's version number stands for."""

from __future__ import annotations

import functools
import os
import sysconfig
from importlib import metadata
from pathlib import Path

import portproof

#: In a checkout these are links to its folders.
_OURS = [part.resolve() for part in Path(portproof.__path__[0]).iterdir()]


@functools.cache
def is_users(file: str | Path) -> bool:
    """All but Python's own files, Portproof's, and those of packages that came from an index."""
    path = Path(os.path.realpath(file))
    if not os.path.isfile(path) or any(map(path.is_relative_to, _OURS)):
        return False
    if folder := packages_folder(path):
        return path in _installed_directly(folder)
    return not path.is_relative_to(os.path.realpath(sysconfig.get_path("stdlib")))


def may_hold_users(folder: Path) -> bool:
    """Whether a package's folder is worth searching. A release's can have thousands of files."""
    path = folder.resolve()
    packages = packages_folder(path)
    return not packages or any(file.is_relative_to(path) for file in _installed_directly(packages))


def packages_folder(path: Path) -> Path | None:
    return next((p for p in path.parents if p.name in ("site-packages", "dist-packages")), None)


@functools.cache
def _installed_directly(folder: Path) -> set[Path]:
    """The files that pip put here from a path or a URL. conda builds all that it has that way."""
    return {
        folder / file
        for distribution in metadata.distributions(path=[str(folder)])
        if distribution.read_text("direct_url.json")
        and (distribution.read_text("INSTALLER") or "").strip() != "conda"
        for file in distribution.files or ()
    }
