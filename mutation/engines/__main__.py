"""`python -m mutation.engines`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from mutation.engines import faults
from portproof.adapters.process.host.session import Session
from portproof.conformance.authoring.clause import Op
from portproof.conformance.discovery.registry import ENGINE_OPS
from portproof.conformance.known import Ledger
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import Row

#: The share of the faults that must be caught.
GOAL = 0.9


def main(
    only: Annotated[
        list[str] | None, typer.Argument(help="Only these faults or right ways.")
    ] = None,
    seeds: Annotated[int, typer.Option(min=1, help="How many seeds for a right port.")] = 20,
) -> None:
    """Check the right ports and the faulty. Exits 1 if one is blamed, or too few are caught."""
    options = Options(models=list(faults.FAULTS), device="cpu", no_shrink=True)
    with options.session("transformers") as session:
        port = f"{Path(__file__).with_name('port.py')}@{session.start().python}"
    blamed, caught = 0, []
    with closing(Subjects(options)) as subjects, options.session(port) as session:
        for family in faults.FAULTS:
            ops = [op for op in subjects.model(family).ops.values() if op.name in ENGINE_OPS]
            for name in (name for name in faults.RIGHT[family] if not only or name in only):
                rows = list(_rows(session, options, ops, name))
                for seed in range(1, seeds if name in ("plain", "hidden") else 1):
                    rows += _rows(session, replace(options, seed=seed), ops, name, drawn=True)
                wrong = [row for row in rows if row.verdict not in ("pass", "unsupported")]
                blamed += bool(wrong)
                typer.echo(f"{'BLAMED' if wrong else 'passed'}  {family} {name}")
                notes = (f"{row.op} {note}" for row in rows for note in row.notes)
                for line in dict.fromkeys([*map(_why, wrong), *notes]):
                    typer.echo(f"    {line}")
            for name in (name for name in faults.names(family) if not only or name in only):
                found = (row for row in _rows(session, options, ops, name) if row.verdict == "fail")
                caught.append(row := next(found, None))
                typer.echo(f"caught  {name}: {_why(row)}" if row else f"MISSED  {name}")
    count = sum(row is not None for row in caught)
    typer.echo(f"{count} of {len(caught)} faults were caught, and {blamed} right ports blamed.")
    raise typer.Exit(int(blamed > 0 or count < GOAL * len(caught)))


def _rows(
    session: Session, options: Options, ops: Sequence[Op], entry: str, drawn: bool = False
) -> Iterator[Row]:
    """With `drawn`, only the cases that a seed changes."""
    checker = Checker(session, options, Ledger([], {}))
    for op in ops:
        for clause in op.clauses:
            if not drawn:
                yield checker.row(clause, entry, op)
            elif clause.cases.drawn is not None:
                cases = replace(clause.cases, fixed=lambda profile: ())
                yield checker.row(replace(clause, cases=cases), entry, op)


def _why(row: Row) -> str:
    return f"{row.clause}: {row.failure.message if row.failure else row.message}"


if __name__ == "__main__":
    typer.run(main)
