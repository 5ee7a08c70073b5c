"""Tables as people and spreadsheets save them: CSV with any usual separator, or JSON Lines."""

from __future__ import annotations

import csv
import io
import itertools
import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from portproof.conformance.errors import UsageError
from portproof.conformance.files.userfiles import read_text

LARGEST_FILE = 100_000_000
MOST_ROWS = 1_000_000
#: The header must be among this many first lines.
_HEAD = 100
_SEPARATORS = ",;\t|"


class Record(NamedTuple):
    #: Such as "line 12", or a file's name.
    where: str
    #: By column. A CSV file's are all text.
    values: dict[str, Any]
    #: For a file: "image", "audio" or "video", or else why it cannot be read.
    kind: str | None = None
    unreadable: str | None = None


def read_table(path: Path, wanted: Collection[str]) -> list[Record]:
    """The rows that are not empty. A column that is one of `wanted`, but for its letter case,
    spaces or a unit in brackets, takes that name."""
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers", ".parquet"):
        raise UsageError(f"{path} is not text; save it as CSV")
    text = read_text(path, LARGEST_FILE)
    if "\0" in text:
        raise UsageError(f"{path} is not a table in UTF-8, or in UTF-16 with a byte-order mark")
    names = {_bare(name): name for name in wanted}
    is_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") or text.lstrip()[:1] == "{"
    try:
        rows = (_json_lines if is_json else _csv)(text, names)
        records = list(itertools.islice(rows, MOST_ROWS + 1))
    except UsageError as error:
        raise UsageError(f"{path}, {error}") from None
    if len(records) > MOST_ROWS:
        raise UsageError(f"{path} has more than the limit of {MOST_ROWS:,} rows")
    return records


def _bare(column: str) -> str:
    return re.sub(r"\(.*\)|\[.*\]|[\W_]", "", column).lower()


def _columns(cells: Collection[str], names: dict[str, str], where: str) -> list[str]:
    found = [names.get(_bare(cell), cell.strip()) for cell in cells]
    for name in set(found) & set(names.values()):
        if found.count(name) > 1:
            raise UsageError(f"{where}: there are two columns for {name}")
    return found


def _json_lines(text: str, names: dict[str, str]) -> Iterator[Record]:
    columns: dict[tuple[str, ...], list[str]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            found = json.loads(line)
        except (ValueError, RecursionError):
            found = None
        if not isinstance(found, dict):
            raise UsageError(f"line {number}: JSON Lines has one whole object on each line")
        if (keys := tuple(found)) not in columns:
            columns[keys] = _columns(keys, names, f"line {number}")
        yield Record(f"line {number}", dict(zip(columns[keys], found.values(), strict=True)))


def _csv(text: str, names: dict[str, str]) -> Iterator[Record]:
    lines = io.StringIO(text)
    head = [line[:100_000] for line in itertools.islice(lines, _HEAD)]

    def fit(choice: tuple[int, str]) -> tuple[int, int]:
        cells = next(csv.reader([head[choice[0]]], delimiter=choice[1], skipinitialspace=True), [])
        return len({_bare(cell) for cell in cells} & names.keys()), sum(
            map(bool, map(str.strip, cells))
        )

    # The header is the first of the lines that name the most arguments.
    choices = itertools.product(range(len(head)), _SEPARATORS)
    skipped, separator = max(choices, key=fit, default=(0, ","))
    lines.seek(0)
    below = itertools.islice(lines, skipped, None)
    reader = csv.reader(below, delimiter=separator, skipinitialspace=True, strict=True)
    where = f"line {skipped + 1}"
    try:
        header = _columns(next(reader, []), names, where)
        header = [name or f"column {number}" for number, name in enumerate(header, 1)]
        where = f"line {skipped + reader.line_num + 1}"
        for cells in reader:
            if "".join(cells[len(header) :]).strip():
                raise UsageError(
                    f"{where}: it has {len(cells)} cells, and the header {len(header)}"
                )
            if "".join(cells).strip():
                pairs = itertools.zip_longest(header, cells[: len(header)], fillvalue="")
                yield Record(where, dict(pairs))
            where = f"line {skipped + reader.line_num + 1}"
    except csv.Error as error:
        raise UsageError(f"{where}: {error}") from None
