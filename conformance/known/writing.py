"""`--write-known`: turning a run's failures into entries that excuse just those.

Each failing clause leaves a draft in the run's folder, from whichever process checked it. At the
end the drafts are added to the user's file, with their cases beside it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from portproof.conformance.files import casefile
from portproof.conformance.files.userfiles import LARGEST_TOML, read_text
from portproof.conformance.known.failures import FORMAT, short_name
from portproof.conformance.known.symptoms import fingerprint
from portproof.reports.format.model import Row
from portproof.reports.store import write_text
from portproof.reports.text import one_line


def save_drafts(run_folder: Path, row: Row, drafts: Iterable[Mapping[str, Any]]) -> None:
    """There is a draft for each kind of failure. It has the `kind`, a `reason`, the `case_file`
    of the smallest input, the text of the `failing` set, and any `model_type`."""
    write_text(_drafts_file(run_folder, row), json.dumps(list(drafts)))


def append(path: Path, rows: Iterable[Row], run_folder: Path) -> int:
    """Add entries for the rows that broke. Returns how many. What the file holds is kept."""
    before = read_text(path, LARGEST_TOML) if path.exists() else f"format = {FORMAT}"
    tables = [
        _table(path.parent, row, draft, run_folder)
        for row in rows
        if row.verdict in ("fail", "warn")
        for draft in _drafts(run_folder, row)
    ]
    new = [table for table in tables if table not in before]
    write_text(path, "\n".join([before.rstrip() + "\n", *new]))
    return len(new)


def _drafts_file(run_folder: Path, row: Row) -> Path:
    return run_folder / "drafts" / f"{fingerprint(row.key)}.json"


def _drafts(run_folder: Path, row: Row) -> list[dict[str, Any]]:
    if not (failure := row.failure) or not failure.case_file:
        return []
    if (path := _drafts_file(run_folder, row)).exists():
        return list(json.loads(path.read_text(encoding="utf-8")))
    # The run was not made with --write-known, so only its smallest case is known.
    return [{"kind": failure.kind, "reason": failure.message, "case_file": failure.case_file}]


def _table(folder: Path, row: Row, draft: Mapping[str, Any], run_folder: Path) -> str:
    table: dict[str, Any] = {
        "backend": short_name(row.backend),
        "entry": row.entry,
        "clause": row.clause,
        "reason": one_line(draft["reason"]),
        "kind": draft["kind"],
    }
    if draft.get("model_type"):
        table["models"] = [draft["model_type"]]
    folder.mkdir(parents=True, exist_ok=True)
    saved = casefile.load(run_folder / draft["case_file"])
    if not saved.swept:  # The `many` facet's case need not break the plain function.
        table["case_file"] = casefile.save(folder, replace(saved, places={}))
    if failing := draft.get("failing"):
        table["failing"] = f"{casefile.FOLDER}/{row.clause}-{fingerprint(failing)[:8]}.failing.json"
        write_text(folder / table["failing"], failing)
    lines = (f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items())
    return "[[known]]\n" + "".join(lines)
