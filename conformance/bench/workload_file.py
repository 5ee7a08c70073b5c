"""A user's own workloads, from a TOML file."""

from __future__ import annotations

import dataclasses
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError, unknown
from portproof.conformance.files.userfiles import read_toml, require_format, require_keys
from portproof.fixtures.workloads import SHAPES, Shape, Workload

FORMAT = 1
MAX_WORKLOADS = 500
#: The most numbers in one call's arguments and result.
MAX_ELEMENTS = 2**31

_NAME = re.compile(r"\w[\w-]{0,63}")


def with_own(paths: Sequence[Path]) -> list[Workload]:
    """The bundled workloads and those of these files, with each op's together."""
    workloads = registry.workloads()
    for path in paths:
        workloads += _read(path)
        id, times = Counter(workload.id for workload in workloads).most_common(1)[0]
        if times > 1:
            raise UsageError(f"{path}: there is a workload named {id} already")
    ops = list(dict.fromkeys(workload.op for workload in workloads))
    return sorted(workloads, key=lambda workload: ops.index(workload.op))


def _read(path: Path) -> list[Workload]:
    data = read_toml(path)
    try:
        require_format(data, FORMAT)
        require_keys(data, ("format", "workload"))
    except UsageError as error:
        raise UsageError(f"{path}: {error}") from None
    tables = data.get("workload")
    if not isinstance(tables, list) or not tables or not all(isinstance(t, dict) for t in tables):
        raise UsageError(f"{path}: there is no [[workload]] table")
    workloads: list[Workload] = []
    for number, table in enumerate(tables, 1):
        try:
            workloads += _workloads(dict(table))
        except UsageError as error:
            raise UsageError(f"{path}, workload {number}: {error}") from None
        if len(workloads) > MAX_WORKLOADS:
            raise UsageError(f"{path}: a file may hold {MAX_WORKLOADS} workloads at most")
    return workloads


def _workloads(table: dict[str, Any]) -> list[Workload]:
    """One workload, or a series of them when a key holds a list of sizes."""
    op, name = _text(table, "op"), _text(table, "name")
    summary = _text(table, "summary") if "summary" in table else None
    if op not in SHAPES:
        raise unknown("op", op, SHAPES)
    if not _NAME.fullmatch(name):
        raise UsageError(f"the name {name!r} is not up to 64 letters, digits, - and _")
    lists = [key for key, value in table.items() if isinstance(value, list)]
    if len(lists) > 1:
        raise UsageError(f"{lists[0]} and {lists[1]} are both lists; a series grows along one")

    def workload(name: str, values: dict[str, Any], **series: Any) -> Workload:
        shape = _shape(SHAPES[op], values)
        told = ", ".join(f"{key} = {value}" for key, value in values.items()) or "the defaults"
        return Workload(name, summary or told, shape, **series)

    if not lists:
        return [workload(name, table)]
    axis, sizes = lists[0], table[lists[0]]
    if not 0 < len(sizes) <= MAX_WORKLOADS or any(type(size) is not int for size in sizes):
        raise UsageError(f"{axis} must list 1 to {MAX_WORKLOADS} whole numbers")
    series = f"own {name}"  # Apart from the bundled series, whatever its name.
    return [
        workload(f"{name}-{size}", {**table, axis: size}, series=series, axis=axis)
        for size in sorted(sizes)
    ]


def _text(table: dict[str, Any], key: str) -> str:
    if key not in table:
        near = next((other for other in table if other.strip().lower() == key), None)
        raise UsageError(f"it has no {key!r}" + (f"; write {near!r} so" if near else ""))
    if not isinstance(value := table.pop(key), str):
        raise UsageError(f"{key} must be text, not {value!r}")
    return value


def _shape(kind: type[Shape], values: dict[str, Any]) -> Shape:
    fields = {field.name: field for field in dataclasses.fields(kind)}
    require_keys(values, [*fields, "summary"])
    for key, value in values.items():
        rules = fields[key].metadata
        if "choices" in rules:
            if value not in rules["choices"]:
                raise unknown(key, str(value), rules["choices"])
        elif "range" in rules:
            least, most = rules["range"]
            if type(value) is not int or not least <= value <= most:
                wanted = f"a whole number from {least} to {most:,}"
                raise UsageError(f"{key} must be {wanted}, not {value!r}")
        elif type(value) is not bool:
            raise UsageError(f"{key} must be true or false, not {value!r}")
    shape = kind(**values)
    if objection := shape.objection():
        raise UsageError(objection)
    if shape.elements() > MAX_ELEMENTS:
        raise UsageError(
            f"it takes {shape.elements():,} numbers, and the limit is {MAX_ELEMENTS:,}"
        )
    return shape
