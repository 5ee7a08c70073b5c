"""Gathers a run's rows, and keeps `results.json` true to them at every moment."""

from __future__ import annotations

import time
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from portproof.conformance import registry
from portproof.conformance.engine.checker import blank_row
from portproof.conformance.engine.options import Options
from portproof.conformance.known import Ledger
from portproof.conformance.run import plan, provenance
from portproof.conformance.run.plan import Task
from portproof.reports.model import BackendRecord, Finding, Row, Run
from portproof.reports.outcome import CHECKED, exit_code
from portproof.reports.store import write_run

INTERRUPTED = 130
_SAVE_EVERY = 2.0


class Recorder:
    def __init__(self, options: Options, ledger: Ledger, folder: Path) -> None:
        self.options, self.ledger, self.folder = options, ledger, folder
        self.backends: dict[str, BackendRecord] = {}
        #: The tasks that were selected, in order. Each must end with a row.
        self.expected: list[Task] = []
        self.rows: dict[Task, Row] = {}
        self.problems: list[str] = []
        self.shard = plan.shard(options)
        ops = [registry.op(name) for name in plan.chosen_ops(options)]
        self._began = self._saved = time.monotonic()
        self._empty = Run(
            started=provenance.now(),
            complete=False,
            seed=options.seed,
            profile=options.profile,
            cases_digest=provenance.cases_digest(options),
            hardware=provenance.hardware(),
            versions=provenance.versions("hypothesis", "numpy"),
            ops=list(options.ops),
            strict=options.strict,
            shard=self.shard,
            groups={op.group: [o.name for o in ops if o.group == op.group] for op in ops},
            pictures={op.name: op.picture for op in ops if op.picture},
            clause_counts={op.name: len(op.clauses) for op in ops},
        )
        write_run(folder, self._empty)

    def add(self, row: Row, notices: Iterable[str]) -> None:
        """A clause that is run again, as by a plugin that retries, keeps its first failure."""
        earlier = self.rows.get(task := Task(*row.key))
        if earlier is None or earlier.verdict in ("pass", "unsupported"):
            self.rows[task] = row
        record = self.backends[row.backend]
        if new := [notice for notice in notices if notice not in record.notices]:
            self.backends[row.backend] = replace(record, notices=[*record.notices, *new])
        if time.monotonic() - self._saved > _SAVE_EVERY:
            self._save(self._run())

    def finish(self, *, interrupted: bool, stopped: bool) -> Run:
        """`stopped` is for a run that pytest ended early, as with -x."""
        complete = not (interrupted or stopped)
        if complete:
            for task in self.expected:
                clause, why = registry.clause(task.clause), "pytest skipped it, or lost its result"
                self.rows.setdefault(task, blank_row(task.backend, task.entry, clause, why))
            self.problems += self._unchecked()
        run = replace(self._run(), complete=complete)
        run = replace(run, exit_code=INTERRUPTED if interrupted else exit_code(run))
        if not self._save(run):
            run = replace(run, problems=self.problems)
            run = replace(run, exit_code=run.exit_code or exit_code(run))
        return run

    def _unchecked(self) -> list[str]:
        """Each backend must have had something checked, and so must each op that was named."""
        groups: dict[str, list[Row]] = {}
        for row in self.rows.values():
            if self.options.ops:
                groups.setdefault(f"{row.op} of {row.backend}", []).append(row)
            elif not self.options.shard:
                groups.setdefault(row.backend, []).append(row)
        return [
            f"nothing was checked for {name}: {rows[0].message}"
            for name, rows in groups.items()
            if not any(row.verdict in CHECKED or row.verdict == "error" for row in rows)
            and not any(problem.startswith(f"{rows[0].backend} ") for problem in self.problems)
        ]

    def _run(self) -> Run:
        order = {task: number for number, task in enumerate(self.expected)}
        rows = [self.rows[task] for task in sorted(self.rows, key=lambda t: order.get(t, 0))]
        return replace(
            self._empty,
            backends=list(self.backends.values()),
            results=rows,
            shard=self.shard,
            findings=self._findings(rows),
            problems=list(dict.fromkeys(self.problems)),
            seconds=round(time.monotonic() - self._began, 2),
        )

    def _findings(self, rows: list[Row]) -> list[Finding]:
        named = {id for row in rows for id in row.findings}
        passed = {(self.backends[r.backend].family, r.clause) for r in rows if r.verdict == "pass"}
        fixed = {k.finding for k in self.ledger.known if (k.backend, k.clause) in passed}
        findings = self.ledger.findings.values()
        return [f for f in findings if f.id in named or (f.fixed_in and f.id in fixed)]

    def _save(self, run: Run) -> bool:
        try:
            write_run(self.folder, run)
        except OSError as error:
            problem = f"the results could not be written to {self.folder}: {error.strerror}"
            self.problems += [problem] if problem not in self.problems else []
            return False
        finally:
            self._saved = time.monotonic()
        return True
