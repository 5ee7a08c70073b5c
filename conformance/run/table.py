"""The terminal's table: a line for each op and entry, and a column for each backend."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.reports.format.model import Row
from portproof.reports.scores.outcome import CHECKED
from portproof.reports.text import one_line

#: Worst first.
STYLES = {
    "fail": "bold red",
    "error": "bold magenta",
    "warn": "yellow",
    "known": "yellow",
    "pass": "green",
    "unsupported": "dim",
}
#: So many backends fit side by side in 100 columns, beside the longest name of an op.
_ABREAST = 4


def draw(rows: Sequence[Row]) -> Iterator[Table]:
    """One table, or several of about equal width if the backends are too many for one."""
    backends = list(dict.fromkeys(row.backend for row in rows))
    each = math.ceil(len(backends) / math.ceil(len(backends) / _ABREAST))
    for first in range(0, len(backends), each):
        yield _table([row for row in rows if row.backend in backends[first : first + each]])


def _table(rows: Sequence[Row]) -> Table:
    """An op's name stands once, above its entries. A model has a line for each of its ops."""
    lines: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for row in rows:
        lines[row.model or row.op][row.op if row.model else row.entry].append(row)
    backends = list(dict.fromkeys(row.backend for row in rows))
    alone = len(backends) == 1
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    table.add_column("op", overflow="fold", max_width=40, min_width=min(28, max(map(len, lines))))
    for backend in backends:
        table.add_column(Text(one_line(backend)), overflow="fold")
    if alone:
        table.add_column("cases", justify="right")
        table.add_column("package")
    for heading, parts in lines.items():
        for name, own in [(heading, parts.pop(DEFAULT_ENTRY, [])), *parts.items()]:
            cells = [_cell([r for r in own if r.backend == backend], alone) for backend in backends]
            if alone and own:
                cells += [Text(f"{sum(row.cases for row in own):,}"), Text(own[0].package or "")]
            table.add_row(Text("  " * (name is not heading) + one_line(name)), *cells)
    return table


def _cell(rows: Sequence[Row], wide: bool) -> Text:
    """Such as "fail 2/9 cpu": the worst verdict, how many clauses have it, and where they ran."""
    counts: Counter[str] = Counter(row.verdict for row in rows)
    worst = next((verdict for verdict in STYLES if counts[verdict]), None)
    if worst is None or worst == "unsupported":
        offered = any(row.skip != "not-offered" for row in rows)
        return Text("not checked" if offered else "not offered" if rows else "", "dim")
    judged = sum(row.verdict in CHECKED or row.verdict == "error" for row in rows)
    places = "+".join(sorted({row.ran_on for row in rows if row.ran_on}))
    text = Text.assemble((worst, STYLES[worst]), f" {counts[worst]}/{judged}")
    text.append((" " if wide or len(places) < 4 else "\n") + places)
    gap = ", " if wide else "\n"
    if declined := sum(row.declined for row in rows):
        text.append(f"{gap}{declined:,} declined", "yellow")
    elif any(row.skip == "not-offered" and not row.model for row in rows):
        text.append(f"{gap}facets only", "yellow")
    if any(row.sweep and row.sweep.sampled for row in rows):
        text.append(f"{gap}sampled", "dim")
    return text
