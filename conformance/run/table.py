"""The terminal's table: a line for each op or model, and a column for each backend."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from rich import box
from rich.table import Table
from rich.text import Text

from portproof.adapters.backend import DEFAULT_ENTRY
from portproof.reports.format.model import Row
from portproof.reports.text import one_line, plural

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
#: Up to so many models get a line for each of their ops, even without -v.
_FEW_MODELS = 3


def draw(rows: Sequence[Row], verbose: bool = False) -> Iterator[Table]:
    """One table, or several of about equal width if the backends are too many for one."""
    backends = list(dict.fromkeys(row.backend for row in rows))
    each = math.ceil(len(backends) / math.ceil(len(backends) / _ABREAST))
    for first in range(0, len(backends), each):
        some = [row for row in rows if row.backend in backends[first : first + each]]
        yield _table(some, verbose)


def _table(rows: Sequence[Row], verbose: bool) -> Table:
    """An op's name stands once, with -v above its entries, and a model's above its ops."""
    lines: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    by_op = verbose or len({row.model for row in rows if row.model}) <= _FEW_MODELS
    for row in rows:
        part = row.op if row.model and by_op else row.entry if verbose else DEFAULT_ENTRY
        lines[row.model or row.op][part].append(row)
    backends = list(dict.fromkeys(row.backend for row in rows))
    alone = len(backends) == 1
    # Where nothing but a CPU was used, the line about each backend has said so.
    with_places = any(row.ran_on in ("gpu", "emulated") for row in rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, padding=(0, 1, 0, 0))
    table.add_column("op", overflow="fold", max_width=40, min_width=min(28, max(map(len, lines))))
    for backend in backends:
        table.add_column(Text("clauses" if alone else one_line(backend)), overflow="fold")
    if alone:
        table.add_column("cases", justify="right")
    for heading, parts in lines.items():
        for name, own in [(heading, parts.pop(DEFAULT_ENTRY, [])), *parts.items()]:
            cells = [
                _cell([row for row in own if row.backend == backend], alone, with_places)
                for backend in backends
            ]
            if alone and own:
                cells.append(Text(f"{sum(row.cases for row in own):,}"))
            table.add_row(Text("  " * (name is not heading) + one_line(name)), *cells)
    return table


def _facets_only(rows: Sequence[Row]) -> bool:
    """Whether each entry that answered lacks the op's own function."""
    answering = {row.entry for row in rows if row.verdict != "unsupported"}
    return answering <= {row.entry for row in rows if row.skip == "not-offered" and not row.model}


def _cell(rows: Sequence[Row], wide: bool, with_places: bool) -> Text:
    """Such as "2 fail, 7 pass": how many clauses have each verdict, and what qualifies that."""
    counts: Counter[str] = Counter(row.verdict for row in rows if row.verdict != "unsupported")
    if not counts:
        offered = any(row.skip != "not-offered" for row in rows)
        return Text("not checked" if offered else "not offered" if rows else "", "dim")
    parts = [Text(f"{counts[v]:,} {v}", style) for v, style in STYLES.items() if counts[v]]
    if with_places and (places := sorted({row.ran_on for row in rows if row.ran_on})):
        parts.append(Text("+".join(places)))
    if declined := sum(row.declined for row in rows):
        parts.append(
            Text(f"{plural(declined, 'case') if wide else f'{declined:,}'} declined", "yellow")
        )
    elif _facets_only(rows):
        parts.append(Text("facets only", "yellow"))
    if any(row.sweep and row.sweep.sampled for row in rows):
        parts.append(Text("sampled", "dim"))
    return Text(", " if wide else "\n").join(parts)
