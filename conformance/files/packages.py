"""The packages that a requirements file, a lockfile or an interpreter holds."""

from __future__ import annotations

import contextlib
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from portproof.conformance.errors import UsageError
from portproof.conformance.files import requirements
from portproof.conformance.files.userfiles import parse_toml, read_text
from portproof.reports.text import one_line

_PATIENCE = 30
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?")
_TOML = re.compile(r"(uv|poetry|pdm)\.lock|.*\.toml", re.IGNORECASE)
_TABLE = re.compile(r"^\s*\[+\s*(packages?|project|build-system|tool\.[\w.-]+)\s*\]", re.MULTILINE)
#: Conda's environment.yml, `conda list` in its three forms, and the lockfiles of conda and pixi.
_CONDA = re.compile(
    r"^(dependencies:|channels:|environments:|metadata:|@EXPLICIT|# packages in environment at"
    r"|# +\$ conda create|[\w.-]+=[\w.+!]+=\w+$)",
    re.MULTILINE,
)
#: A repository, and the revision after its `@`; or a forge's archive of one revision.
_REPOSITORY = re.compile(
    r"(?P<name>[^/@]+?)(?:\.git)?"
    r"(?:@(?P<ref>.+)|/archive/(?:refs/tags/)?(?P<tag>.+?)(?:\.zip|\.tar\.gz))?/?$"
)
_RELEASE = re.compile(r"(?P<branch>.*?)v?(?P<version>\d+(?:\.\d+)+(?:(?:a|b|rc|\.post)\d+)?)")


@dataclass(frozen=True)
class Package:
    name: str
    #: None if the source does not settle it.
    version: str | None = None
    #: The range that the source gives in place of a version, "" for any. None for code from a
    #: URL or a folder, whose version cannot be told.
    allowed: str | None = None
    #: Whether the code may differ from that release, as on a branch that is named after it.
    inexact: bool = False
    #: The URL or path that it comes from. It may hold a password, and so is never shown.
    place: str | None = field(default=None, compare=False, repr=False)
    #: Whether the name is only that of the repository or folder.
    unnamed: bool = field(default=False, compare=False)
    #: Whether only a constraints file names it, so that it may not be installed at all.
    optional: bool = field(default=False, compare=False)


def read(source: Path) -> list[Package]:
    """Each package once, or once for each version if the source has several."""
    if python := _interpreter(source):
        found = list(_installed(python))
    elif isinstance(content := parse(source), dict):
        found = [_locked(table) for table in tables(content)]
    else:
        found = list(map(required, content.lines))
        lines = zip(found, content.lines, strict=True)
        asked = {package.name for package, line in lines if not line.constraint}
        found = [replace(package, optional=package.name not in asked) for package in found]
    if not found:
        raise UsageError(f"{source} lists no packages")
    # A pin, as in a constraints file, settles a range that another line gives.
    pinned = {package.name for package in found if package.version}
    kept = (p for p in found if p.version or p.allowed is None or p.name not in pinned)
    return list(dict.fromkeys(kept))


def parse(path: Path) -> dict[str, Any] | requirements.Requirements:
    """A lockfile's document, or the lines of a requirements file. The file may be a pipe."""
    text = read_text(path, requirements.LARGEST)
    if _TOML.fullmatch(path.name) or _TABLE.search(text):
        return _lockfile(path, parse_toml(text, path))
    if _CONDA.search(text):
        raise UsageError(
            f"{path} is a conda file, which is not read. In its place give the environment's "
            "interpreter, or what `pip list --format=freeze` prints there"
        )
    return requirements.parse(path, text)


def tables(lockfile: Mapping[str, Any]) -> Any:
    """uv and Poetry write `[[package]]` tables, and pylock.toml has `[[packages]]`."""
    return lockfile.get("package", lockfile.get("packages"))


def _lockfile(path: Path, document: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(tables(document), list):
        is_project = document.keys() & {"project", "build-system", "tool"}
        what = "describes a project" if is_project else "has no [[package]] tables"
        raise UsageError(
            f"{path} {what}, so it does not say which versions are installed: name the project's "
            "lockfile, such as uv.lock or poetry.lock, or its interpreter"
        )
    for number, table in enumerate(tables(document), 1):
        name, version = map(table.get, ("name", "version")) if isinstance(table, dict) else (0, 0)
        if not name:
            raise UsageError(f"{path}, package {number}: it has no name")
        if not isinstance(name, str) or not isinstance(version, str | None):
            raise UsageError(f"{path}, package {number}: its name and version must be in quotes")
    return document


def _locked(table: dict[str, Any]) -> Package:
    """A repository or a folder declares a version too, but its code need not be that release's."""
    source = table.get("source", table)
    kinds = {*source, source.get("type")} if isinstance(source, dict) else set()
    is_tree = bool(kinds & {"git", "vcs", "directory", "editable", "virtual"})
    place = repr([source.get(kind) for kind in ("git", "vcs", "resolved_reference")] * is_tree)
    return Package(canonicalize_name(table["name"]), table.get("version"), None, is_tree, place)


def required(line: requirements.Line) -> Package:
    name = line.name and canonicalize_name(line.name)
    pins = [part.version for part in line.specifier if part.operator in ("==", "===")]
    if name and pins and not pins[0].endswith("*"):
        return Package(name, pins[0])
    if line.url is None:
        return Package(name or "", allowed=str(line.specifier))
    path = unquote(urlparse(line.url).path)
    file = path.rpartition("/")[2]
    parse_name: Any = parse_wheel_filename if file.endswith(".whl") else parse_sdist_filename
    with contextlib.suppress(ValueError):
        own, version, *_ = parse_name(file)
        if "/archive/" not in path:
            return Package(name or own, str(version), place=line.url)
    found = _REPOSITORY.search(path)
    release = found and _RELEASE.fullmatch(found["ref"] or found["tag"] or "")
    return Package(
        name or canonicalize_name(found["name"] if found else ""),
        release["version"] if release else None,
        inexact=bool(release and release["branch"]),
        place=line.url,
        unnamed=not name,
    )


def _interpreter(source: Path) -> Path | None:
    if source.is_dir():
        if not (python := source / "bin" / "python").exists():
            raise UsageError(
                f"{source} is a folder with no bin/python: name a requirements file or a lockfile"
            )
        return python
    if _INTERPRETER.fullmatch(source.name):
        return source.absolute() if source.exists() else Path(shutil.which(source) or source)
    return None


def _installed(python: Path) -> Iterator[Package]:
    """The interpreter only says where it looks. None of its packages is imported."""
    command = [str(python), "-c", "import sys; print('', *sys.path, sep='\\0')"]
    try:
        done = subprocess.run(
            command, capture_output=True, text=True, stdin=subprocess.DEVNULL, timeout=_PATIENCE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise UsageError(f"{python} cannot be run: {error}") from None
    if done.returncode:
        raise UsageError(f"{python} cannot be run: {one_line(done.stderr, 300)}")
    folders = [folder for folder in done.stdout.rstrip("\n").split("\0")[1:] if folder]
    seen = set()
    for distribution in metadata.distributions(path=folders):
        # The first on the path is the one that would be imported.
        fields = distribution.metadata
        if fields and "Name" in fields and (name := canonicalize_name(fields["Name"])) not in seen:
            seen.add(name)
            yield Package(name, fields["Version"])
