"""pip's requirements files, read by pip's own parser."""

from __future__ import annotations

import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from packaging.specifiers import SpecifierSet

from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text
from portproof.reports.text import one_line

LARGEST = 32_000_000


@dataclass(frozen=True)
class Line:
    """One requirement."""

    #: None for a URL or a path that does not say what it holds.
    name: str | None
    specifier: SpecifierSet
    url: str | None
    extras: list[str]
    marker: str | None
    #: The folder of its file, from which a relative path counts.
    folder: Path
    #: Whether it only limits the version of a package that something else asks for.
    constraint: bool = False


@dataclass(frozen=True)
class Requirements:
    lines: list[Line]
    #: The lines that say where packages are found, such as `--extra-index-url URL`.
    options: list[str]


def parse(path: Path, text: str, opened: frozenset[Path] = frozenset()) -> Requirements:
    """A file, whose text is given, with the files that its `-r` and `-c` name."""
    parsed, opened = _parsed(text), opened | {path.resolve()}
    for bad in parsed.invalid_lines:
        if not bad.line.startswith("--"):  # Installers have options that pip lacks.
            raise UsageError(
                f"{path}, line {bad.line_number}: {_shown(bad.line)!r} is not a requirement, "
                "such as transformers==4.46.3"
            )
    found = [
        Line(
            one.name,
            one.req.specifier if one.req else SpecifierSet(),
            one.link.url if one.link else None,
            sorted(one.extras),
            str(one.marker) if one.marker else None,
            path.absolute().parent,
        )
        for one in parsed.requirements
    ]
    options: list[str] = []
    for option in parsed.options:
        if links := option.options.get("find_links"):
            places = (
                link if "://" in link else (path.parent / link).resolve().as_uri() for link in links
            )
            options += (f"--find-links {place}" for place in places)
        elif option.options.keys() & {"index_url", "extra_index_urls", "no_index"}:
            options.append(option.line)
        for kind in ("requirements", "constraints"):
            for name in option.options.get(kind, ()):
                if "://" in name:
                    where = f"{path}, line {option.line_number}"
                    raise UsageError(
                        f"{where}: {_shown(name)} is not fetched; save it, and name that"
                    )
                if (other := path.parent / name).resolve() not in opened:
                    more = parse(other, read_text(other, LARGEST), opened)
                    is_limit = kind == "constraints"
                    found += [
                        replace(one, constraint=one.constraint or is_limit) for one in more.lines
                    ]
                    options += more.options
    return Requirements(found, options)


def _parsed(text: str) -> Any:
    from pip_requirements_parser import RequirementsFile

    with tempfile.NamedTemporaryFile("w", encoding="utf-8-sig") as copy:  # It reads only files.
        copy.write(text)
        copy.flush()
        return RequirementsFile.from_file(copy.name)


def _shown(line: str) -> str:
    """Without the rest of a URL, which may hold a password."""
    before, scheme, _ = line.partition("://")
    return one_line(before + (scheme and "://…"), 80)
