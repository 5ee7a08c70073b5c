"""`BACKEND@FILE`: what to install, to have the environment that a user's file describes."""

from __future__ import annotations

import contextlib
import platform
import re
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from packaging import tags
from packaging.markers import Marker
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name, parse_wheel_filename

from portproof.adapters.backend import Backend, Pins, bundled
from portproof.adapters.process.host.target import Target
from portproof.adapters.signals import CannotCheck
from portproof.conformance.errors import UNFIT, UsageError
from portproof.conformance.files import packages
from portproof.conformance.files.requirements import Line, Requirements
from portproof.reports.text import listed

Table = Mapping[str, Any]
Python = tuple[int, int]
#: The Pythons that a worker runs in.
_MINORS = range(10, 15)


def described(target: Target) -> Target:
    """The target with the pins that its file stands for. Raises `UsageError`."""
    if target.lockfile is None:
        return target
    path = Path(target.lockfile)
    backend = bundled(target.backend) if target.backend else None
    needed = None if not backend or backend.ours else canonicalize_name(backend.package)
    content = packages.parse(path)
    try:
        environment: _Lock | _Listed = (
            _Lock(content, path, backend, needed)
            if isinstance(content, dict)
            else _Listed(content, backend, needed)
        )
    except UNFIT as error:
        raise UsageError(f"{path} is not a lockfile that can be installed: {error!r}") from None
    if needed in environment.local:
        raise UsageError(f"{path} takes {needed} from a folder; name the interpreter that has it")
    if needed and needed not in environment.names:
        raise UsageError(f"{path} does not install {needed} on this platform")
    left = f"{path.name} takes {listed(environment.local)} from a folder, which was not installed"
    return replace(target, pins=environment.pins, notices=(left,) if environment.local else ())


def _own_pins(backend: Backend | None, version: str | None) -> Pins:
    with contextlib.suppress(CannotCheck):  # Portproof has no pins of its own for it.
        return backend.pins(version) if backend and not backend.ours else Pins(())
    return Pins(())


class _Listed:
    """A requirements file. It may leave out what the backend needs, which is then added."""

    def __init__(self, file: Requirements, backend: Backend | None, needed: str | None) -> None:
        wanted = [line for line in file.lines if not line.constraint]
        self.local = [packages.required(line).name or "." for line in wanted if _is_folder(line)]
        self.names = {packages.required(line).name for line in wanted}
        pinned = (packages.required(line) for line in file.lines if _applies(line.marker))
        versions = (one.version for one in pinned if one.name == needed and one.version)
        own = _own_pins(backend, next(versions, None))
        named = ((canonicalize_name(Requirement(pin).name), pin) for pin in own.requirements)
        more = {str(name): pin for name, pin in named if name != needed}
        # Portproof's pins suit each other, and need not suit a version that the file names.
        mentioned = more.keys() & {packages.required(line).name for line in file.lines}
        added = [name if mentioned else pin for name, pin in more.items() if name not in self.names]
        texts = [_text(line) for line in wanted if not _is_folder(line)]
        files = {
            "--requirements": "\n".join([*file.options, *texts]),
            "--constraints": "\n".join(_text(line) for line in file.lines if line.constraint),
        }
        self.pins = Pins(added, newest_python=own.newest_python, files=files)


def _path(line: Line) -> Path | None:
    url = urlsplit(line.url or "x:")
    return line.folder / unquote(url.path) if url.scheme in ("", "file") else None


def _is_folder(line: Line) -> bool:
    """Or what is left of one: conda's `pip freeze` names the folders in which it was built."""
    path = _path(line)
    return path is not None and not path.is_file()


def _applies(marker: str | None) -> bool:
    return marker is None or Marker(marker).evaluate()


def _text(line: Line) -> str:
    name = (line.name or "") + (f"[{','.join(line.extras)}]" if line.extras and line.name else "")
    url = path.resolve().as_uri() if (path := _path(line)) else line.url
    what = " @ ".join(filter(None, [name, url])) if url else f"{name}{line.specifier}"
    return f"{what} ; {line.marker}" if line.marker else what


class _Lock:
    """A lockfile of uv, Poetry or PDM, or a pylock.toml, as it applies to this machine."""

    def __init__(
        self, lock: Table, path: Path, backend: Backend | None, needed: str | None
    ) -> None:
        self._folder, self._needed = path.parent, needed
        self._tables = [
            {**table, "name": canonicalize_name(table["name"])} for table in packages.tables(lock)
        ]
        versions = (table.get("version") for table in self._tables if table["name"] == needed)
        newest = _own_pins(backend, next(versions, None)).newest_python
        self._python = _python(lock, path, newest)
        short = ".".join(map(str, self._python))
        is_ours = self._python == sys.version_info[:2]
        self._markers: dict[str, Any] = {
            "python_version": short,
            "python_full_version": platform.python_version() if is_ours else f"{short}.99",
            "extras": set(lock.get("extras", ())),
            "dependency_groups": set(lock.get("default-groups", ())),
        }
        chosen = self._chosen()
        counts = Counter(table["name"] for table in chosen)
        if twice := [name for name, count in counts.items() if count > 1]:
            raise UsageError(
                f"{path} has several versions of {listed(twice)} for this machine. Export the "
                "extras and groups that you deploy to a requirements file, and name that"
            )
        # Most come from one index, which uv may have cached. The others are fetched as locked.
        indexes = Counter(filter(None, map(_index, chosen)))
        self._main = max(indexes, key=indexes.__getitem__, default=None)
        lines = {table["name"]: self._line(table) for table in chosen}
        self.names = set(lines)
        self.local = [
            table["name"]
            for table in chosen
            if lines[table["name"]] is None and "virtual" not in table.get("source", {})
        ]
        options = [f"--index-url {self._main}"] if self._main else []
        sources = (table.get("source", {}) for table in chosen)
        options += sorted(
            {f"--extra-index-url {s['url']}" for s in sources if s.get("type") == "legacy"}
        )
        text = "\n".join(filter(None, lines.values()))
        # As overrides too, since the project may have overridden what its packages ask for.
        files = {"--requirements": "\n".join([*options, text]), "--overrides": text}
        self.pins = Pins((), newest_python=self._python, oldest_python=self._python, files=files)

    def _chosen(self) -> list[Table]:
        roots = [t for t in self._tables if {"editable", "virtual"} & set(t.get("source", ()))]
        if not roots:  # Each package says where it applies.
            return [table for table in self._tables if self._applies(table)]
        # uv says it on the edges. The backend may come with an extra or a group of the project.
        plain = [{"name": root["name"]} for root in roots]
        kinds = ("optional-dependencies", "dev-dependencies")
        parts = [part for root in roots for kind in kinds for part in root.get(kind, {}).values()]
        choices = [self._reached(plain), *(self._reached([*plain, *part]) for part in parts)]
        with_it = [c for c in choices if any(table["name"] == self._needed for table in c)]
        if with_it and with_it[0] is not choices[0]:  # Then every such part counts.
            return list({id(table): table for choice in with_it for table in choice}.values())
        return choices[0]

    def _reached(self, edges: Sequence[Table]) -> list[Table]:
        found: dict[int, Table] = {}
        pending, seen = list(edges), set[tuple[int, str | None]]()
        while pending:
            for table in self._ends(edge := pending.pop()):
                found[id(table)] = table
                for extra in (None, *edge.get("extra", ())):
                    if (id(table), extra) not in seen:
                        seen.add((id(table), extra))
                        optional = table.get("optional-dependencies", {})
                        pending += (
                            optional.get(extra, ()) if extra else table.get("dependencies", ())
                        )
        return sorted(found.values(), key=lambda table: table["name"])

    def _ends(self, edge: Table) -> Iterator[Table]:
        keys = [key for key in ("version", "source") if key in edge]
        for table in self._tables if self._applies(edge) else ():
            if table["name"] == canonicalize_name(edge["name"]) and all(
                table.get(key) == edge[key] for key in keys
            ):
                yield table

    def _applies(self, table: Table) -> bool:
        marker = table.get("marker", table.get("markers"))
        if isinstance(marker, dict):  # Poetry may have one for each group.
            marker = marker.get("main")
        if "main" not in (groups := table.get("groups", ["main"])) and "default" not in groups:
            return bool(table["name"] == self._needed)
        extras = ["", *re.findall(r"""extra == ["']([^"']+)""", marker or "")]  # All are taken.
        return not marker or any(
            Marker(marker).evaluate({**self._markers, "extra": extra}) for extra in extras
        )

    def _line(self, table: Table) -> str | None:
        """As a requirement, or None for the code in a local folder."""
        name, source = table["name"], table.get("source", {})
        if {"editable", "virtual", "directory"} & {*table, *source, source.get("type")}:
            return None
        return f"{name} @ {url}" if (url := self._url(table)) else f"{name}=={table['version']}"

    def _url(self, table: Table) -> str | None:
        """Where it comes from, unless that is the main index."""
        source, vcs = table.get("source", {}), table.get("vcs")
        if "git" in source:  # uv writes URL?subdirectory=...#COMMIT.
            url = urlsplit(source["git"])
            inside = parse_qs(url.query).get("subdirectory", [None])[0]
            return _git(url._replace(query="", fragment="").geturl(), url.fragment, inside)
        if source.get("type") == "git":
            return _git(source["url"], source["resolved_reference"], source.get("subdirectory"))
        if vcs:
            return _git(vcs["url"], vcs["commit-id"], vcs.get("subdirectory"))
        if "git" in table:
            return _git(table["git"], table["revision"], table.get("subdirectory"))
        file = table.get("archive") or (source if source.get("type") != "legacy" else {})
        if not file.keys() & {"url", "path"} and (_index(table) or "") != self._main:
            file = self._wheel(table) or table.get("sdist", {})
        place = file.get("url") or file.get("path")
        return place if not place or "://" in place else (self._folder / place).resolve().as_uri()

    def _wheel(self, table: Table) -> Table | None:
        by_tag = {
            tag: wheel
            for wheel in table.get("wheels", ())
            for tag in parse_wheel_filename(
                Path(unquote(urlsplit(wheel.get("url") or wheel["path"]).path)).name
            )[3]
        }
        abis = ["cp{}{}".format(*self._python)]
        usable = (
            *tags.cpython_tags(self._python, abis),
            *tags.compatible_tags(self._python, abis[0]),
        )
        return next((by_tag[tag] for tag in usable if tag in by_tag), None)


def _index(table: Table) -> str | None:
    index: str = table.get("index") or table.get("source", {}).get("registry") or ""
    return index if "://" in index and ("wheels" in table or "sdist" in table) else None


def _git(url: str, commit: str, inside: str | None) -> str:
    return f"git+{url}@{commit}" + (f"#subdirectory={inside}" if inside else "")


def _python(lock: Table, path: Path, newest: Python | None) -> Python:
    """The one nearest to Portproof's own that the lockfile and the backend allow."""
    meta = lock.get("metadata", {})
    wanted = lock.get("requires-python") or meta.get("python-versions") or ""
    try:
        allowed = SpecifierSet(wanted.replace("^", "~="))
    except ValueError:  # Poetry has forms of its own, such as "*".
        allowed = SpecifierSet()
    minors = [m for m in _MINORS if any(f"3.{m}.{patch}" in allowed for patch in range(100))]
    if not minors:
        raise UsageError(f"{path} needs Python {wanted}, and a backend runs in 3.10 to 3.14")
    minors = [minor for minor in minors if not newest or (3, minor) <= newest] or minors
    return 3, min(minors, key=lambda minor: abs(minor - sys.version_info[1]))
