"""What broke and what was fixed, when a run checks one backend in two environments."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from rich.text import Text

from portproof.conformance.run.table import STYLES
from portproof.reports.format.model import BackendRecord, Row, Run
from portproof.reports.scores import describe, diff
from portproof.reports.text import listed, one_line

_SECTIONS: dict[diff.Kind, str] = {
    "broke": STYLES["fail"],
    "stopped": STYLES["error"],
    "error": STYLES["error"],
    "fixed": STYLES["pass"],
}


def lines(run: Run) -> Iterator[Text]:
    """Nothing, unless the run has just two backends, which differ only in their environments."""
    if len(run.backends) != 2 or len(set(map(_code, run.backends))) != 1 or run.shard:
        return
    old, new = run.backends
    if old.error is not None or new.error is not None or not run.complete:
        return
    before, after = ([row for row in run.results if row.backend == b.name] for b in (old, new))
    was = replace(run, backends=[old], results=before, failures=[])
    now = replace(was, backends=[new], results=after)
    found: dict[diff.Kind, list[str]] = defaultdict(list)
    # A clause that shows two known defects keeps its verdict when one of them comes or goes.
    titles = {finding.id: finding.title for finding in run.findings}
    found["fixed"] += (f"{titles.get(id, id)} [{id}]" for id in _only_in(before, after))
    found["broke"] += (f"{titles.get(id, id)} [{id}]" for id in _only_in(after, before))
    old_rows, new_rows = ({row.key[1:]: row for row in rows} for rows in (before, after))
    clauses: dict[tuple[diff.Kind, str, str], list[str]] = defaultdict(list)
    for change in diff.compare([was], [now]).changes:
        clauses[change.kind, change.entry, change.verdicts].append(change.clause)
    for (kind, entry, verdicts), ids in clauses.items():
        row = (old_rows if kind == "fixed" else new_rows).get((entry, ids[0]))
        why = f": {one_line(describe.reason(row), 300)}" if row and not row.findings else ""
        found[kind].append(f"{verdicts}: {listed(ids, 4)} [{entry}]{why}")
    yield Text(one_line(f"From {old.name} to {new.name}:"), "bold")
    for kind, style in _SECTIONS.items():
        if found[kind] or kind in ("broke", "fixed"):
            yield Text(f"  {diff.TITLES[kind]}:" + " nothing" * (not found[kind]), style)
            yield from (Text("    " + one_line(line)) for line in found[kind])


def _code(backend: BackendRecord) -> str | None:
    """A bundled backend's name, or a port's. All servers count as one."""
    if backend.environment == "server":
        return "a server"
    return backend.name.partition("@")[0] if backend.kind == "port" else backend.family


def _only_in(has: list[Row], lacks: list[Row]) -> list[str]:
    """The findings that one side shows and the other does not, where it was asked the same."""
    shown = {id for row in lacks for id in row.findings}
    cleared = {row.key[1:] for row in lacks if row.verdict in ("pass", "known")}
    ids = (id for row in has if row.key[1:] in cleared for id in row.findings if id not in shown)
    return list(dict.fromkeys(ids))
