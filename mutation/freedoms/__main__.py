"""`python -m mutation.freedoms`"""

from __future__ import annotations

from collections import Counter
from typing import Annotated

import typer

from mutation.freedoms.seeds import OPTIONS, PORT, rows
from portproof.conformance.discovery import registry
from portproof.conformance.errors import unknown


def main(
    ops: Annotated[
        list[str] | None, typer.Option("--op", help="Only this op. May be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds, from 0 up.")] = 50,
) -> None:
    """Check the correct ports. Exits 1 if a clause rejects one, or could not be checked."""
    for op in set(ops or ()) - set(registry.names()):
        raise typer.BadParameter(str(unknown("op", op, registry.names())))
    total: Counter[str] = Counter()
    with OPTIONS.session(PORT) as session:
        for op in ops or registry.names():
            counts: Counter[str] = Counter()
            entries = set()
            for seed in range(seeds):
                for row in rows(session, op, seed):
                    entries.add(row.entry)
                    counts.update(verdicts=1, cases=row.cases)
                    if row.verdict in ("fail", "warn", "error"):
                        counts["rejected"] += 1
                        why = row.failure.message if row.failure else row.message
                        print(f"  {row.verdict}: {row.clause}, {row.entry}, seed {seed}: {why}")
            counts["entries"] = len(entries)
            total += counts
            print(f"{op}: {_summary(counts)}", flush=True)
    print(f"{seeds} seeds: {_summary(total)}")
    raise typer.Exit(1 if total["rejected"] or not total["cases"] else 0)


def _summary(counts: Counter[str]) -> str:
    return ", ".join(f"{counts[n]:,} {n}" for n in ("entries", "verdicts", "cases", "rejected"))


if __name__ == "__main__":
    typer.run(main)
