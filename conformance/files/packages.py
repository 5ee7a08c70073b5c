"""The packages that a requirements file, a lockfile or an interpreter holds."""

from __future__ import annotations

import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlparse

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import InvalidWheelFilename, canonicalize_name, parse_wheel_filename

from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text, read_toml
from portproof.reports.text import one_line

_LARGEST = 32_000_000
_PATIENCE = 30
_INTERPRETER = re.compile(r"(python|pypy)[\d.]*t?")
_TOML = re.compile(r"(uv|poetry|pdm)\.lock|.*\.toml", re.IGNORECASE)
_LOCKED = re.compile(r"^\s*\[\[\s*packages?\s*\]\]", re.MULTILINE)
_INCLUDE = re.compile(r"(?:-r|--requirement|-c|--constraint)[\s=]*(\S.*)")
_EDITABLE = re.compile(r"^(?:-e|--editable)[\s=]*")
_PLACE = re.compile(r"[./~]|file:|[\w+]+:[/\\]|[\w.+/\\-]+\.(whl|tar\.gz|zip)$|[\w.-]+/")


@dataclass(frozen=True)
class Package:
    name: str
    #: None if the source does not settle it.
    version: str | None = None
    #: The range that the source gives in place of a version, "" for any. None for code from a
    #: URL or a folder, whose version cannot be told.
    allowed: str | None = None


def read(source: Path) -> list[Package]:
    """Each package once, or once for each version if the source has several."""
    if python := _interpreter(source):
        found = list(_installed(python))
    elif _TOML.fullmatch(source.name) or _LOCKED.search(read_text(source, _LARGEST)):
        found = list(_from_toml(source))
    else:
        found = list(_requirements(source, set()))
    if not found:
        raise UsageError(f"{source} lists no packages")
    # A pin, as in a constraints file, settles a range that another line gives.
    pinned = {package.name for package in found if package.version}
    kept = (p for p in found if p.version or p.allowed is None or p.name not in pinned)
    return list(dict.fromkeys(kept))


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


def _from_toml(path: Path) -> Iterator[Package]:
    """uv and Poetry write `[[package]]` tables, and pylock.toml has `[[packages]]`."""
    document = read_toml(path, _LARGEST)
    tables: Any = document.get("package", document.get("packages"))
    if not isinstance(tables, list):
        raise UsageError(
            f"{path} has no [[package]] tables, so it does not say which versions are installed: "
            "name the project's lockfile, or its interpreter"
        )
    for number, table in enumerate(tables, 1):
        name, version = map(table.get, ("name", "version")) if isinstance(table, dict) else (0, 0)
        if not name:
            raise UsageError(f"{path}, package {number}: it has no name")
        if not isinstance(name, str) or not isinstance(version, str | None):
            raise UsageError(f"{path}, package {number}: its name and version must be in quotes")
        yield Package(canonicalize_name(name), version)


def _requirements(path: Path, opened: set[Path]) -> Iterator[Package]:
    """pip's format, with the files that `-r` and `-c` name."""
    if path.resolve() in opened:
        return
    opened.add(path.resolve())
    for number, line in _lines(read_text(path, _LARGEST)):
        where = f"{path}, line {number}"
        if include := _INCLUDE.fullmatch(line):
            if "://" in include[1]:
                raise UsageError(f"{where}: {include[1]} is not fetched; save it, and name that")
            yield from _requirements(path.parent / include[1].strip("\"'"), opened)
        elif not (line := _EDITABLE.sub("", line)).startswith("-"):
            without_hashes = re.split(r"\s--?[a-z]", line)[0]
            yield from _requirement(without_hashes.strip(), where)


def _lines(text: str) -> Iterator[tuple[int, str]]:
    """Without comments, and joined where they end in a backslash."""
    held, first = "", 0
    for number, line in enumerate([*text.split("\n"), ""], 1):
        line = re.sub(r"(^|\s)#.*", "", line).rstrip()
        first = first if held else number
        held += line.removesuffix("\\")
        if not line.endswith("\\"):
            if held.strip():
                yield first, held.strip()
            held = ""


def _requirement(text: str, where: str) -> Iterator[Package]:
    if _PLACE.match(text):
        yield from _at(text)
        return
    try:
        wanted = Requirement(text)
    except InvalidRequirement:
        raise UsageError(
            f"{where}: {one_line(text, 80)!r} is not a requirement, such as transformers==4.46.3"
        ) from None
    name = canonicalize_name(wanted.name)
    pins = [s.version for s in wanted.specifier if s.operator in ("==", "===")]
    if wanted.url:
        yield from _at(wanted.url, name)
    elif pins and not pins[0].endswith("*"):
        yield Package(name, pins[0])
    else:
        yield Package(name, allowed=str(wanted.specifier))


def _at(place: str, name: str | None = None) -> Iterator[Package]:
    """Code at a URL or a path. Only a wheel's name holds its version."""
    last = unquote(urlparse(place).path.rstrip("/").rpartition("/")[2])
    try:
        wheel, version, _, _ = parse_wheel_filename(last)
    except InvalidWheelFilename:
        egg = re.search(r"[#&]egg=([\w.-]+)", place)
        guess = egg[1] if egg else last.partition("@")[0].removesuffix(".git")
        yield Package(name or canonicalize_name(guess))
    else:
        yield Package(wheel, str(version))
