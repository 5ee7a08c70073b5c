"""Gathers a run's rows, and keeps `results.json` true to them at every moment."""

from __future__ import annotations

import time
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name

from portproof.adapters.backend import bundled
from portproof.adapters.process.protocol.secrets import masked_setting
from portproof.conformance.discovery import registry
from portproof.conformance.known import Ledger
from portproof.conformance.known.reach import with_reach
from portproof.conformance.run import demands, evidence, plan, provenance
from portproof.conformance.run.affected import Affected
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.run.task import Task
from portproof.conformance.verdicts.checker import blank_row
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import BackendRecord, Row, Run
from portproof.reports.scores.outcome import exit_code
from portproof.reports.store import write_run

INTERRUPTED = 130
_SAVE_EVERY = 2.0


class Recorder:
    def __init__(
        self, options: Options, ledger: Ledger, folder: Path, subjects: Subjects | None = None
    ) -> None:
        self.options, self.ledger, self.folder = options, ledger, folder
        subjects = subjects or Subjects(options)
        self.backends: dict[str, BackendRecord] = {}
        #: The tasks that were selected, in order. Each must end with a row.
        self.expected: list[Task] = []
        self.rows: dict[Task, Row] = {}
        self.problems: list[str] = []
        self.failures: list[str] = []
        #: Those found in the code of a user's own op, which make the exit code 2.
        self.mistakes: dict[str, None] = {}
        #: See `Plan.demands`, and by backend the least share of its cases that it must answer.
        self.demands: dict[str, list[Task]] = {}
        self.floors: dict[str, float | None] = {}
        self.shard = plan.shard(options)
        self.affected = subjects.inputs and Affected(subjects.inputs, whole=not self.shard)
        ops = [*subjects.ops, *subjects.steps]
        self._began = self._saved = time.monotonic()
        self._empty = Run(
            started=provenance.now(),
            complete=False,
            seed=options.seed,
            profile=options.profile,
            cases_digest=provenance.cases_digest(options, subjects),
            hardware=provenance.hardware(),
            versions=provenance.versions("hypothesis", "numpy"),
            ops=[op.name for op in ops] if options.ops else [],
            strict=options.strict,
            engine_args=list(map(masked_setting, options.engine_args)),
            shard=self.shard,
            groups={op.group: [o.name for o in ops if o.group == op.group] for op in ops},
            pictures={op.name: op.picture for op in ops if op.picture},
            clause_counts={op.name: len(op.clauses) for op in ops},
        )
        write_run(folder, self._empty)

    def follow(self, planned: plan.Plan) -> None:
        self.problems, self.shard, self.demands = planned.problems, planned.shard, planned.demands
        for name, record in self.backends.items():
            defects = _defects(record, self.ledger.findings.values(), planned.model_types)
            absent = planned.not_offered.get(name, [])
            self.backends[name] = replace(record, not_offered=absent, defects=defects)

    def add(self, row: Row, notices: Iterable[str]) -> None:
        """A clause that is run again, as by a plugin that retries, keeps its first failure."""
        earlier = self.rows.get(task := Task.of(row))
        if earlier is None or earlier.verdict in ("pass", "unsupported"):
            self.rows[task] = row
        record = self.backends[row.backend]
        if new := [notice for notice in notices if notice not in record.notices]:
            self.backends[row.backend] = replace(record, notices=[*record.notices, *new])
        if time.monotonic() - self._saved > _SAVE_EVERY:
            self._save(self._run())

    def complain(self, complaints: Iterable[tuple[str, bool]]) -> None:
        """Take what a wrapper had against the workers."""
        for text, is_finding in complaints:
            (self.failures if is_finding else self.problems).append(text)

    def finish(self, *, interrupted: bool, stopped: bool) -> Run:
        """`stopped` is for a run that pytest ended early, as with -x."""
        complete = not (interrupted or stopped)
        if complete:
            for task in self.expected:
                clause, why = registry.clause(task.clause), "pytest skipped it, or lost its result"
                blank = blank_row(task.backend, task.entry, clause, why)
                self.rows.setdefault(task, replace(blank, model=task.model))
            self.problems += demands.unmet(self.demands, self.rows)
            self.problems += evidence.too_little(self.rows.values(), self.floors)
            self.problems += evidence.emulated_on_a_gpu(self.rows.values(), self.backends)
            self.problems += self.affected.problems() if self.affected else ()
        run = replace(self._run(), complete=complete)
        code = INTERRUPTED if interrupted else 2 if self.mistakes else exit_code(run)
        run = replace(run, exit_code=code)
        if not self._save(run):
            run = replace(run, problems=self.problems)
            run = replace(run, exit_code=run.exit_code or exit_code(run))
        return run

    def _run(self) -> Run:
        order = {task: number for number, task in enumerate(self.expected)}
        rows = [self.rows[task] for task in sorted(self.rows, key=lambda t: order.get(t, 0))]
        return replace(
            self._empty,
            backends=list(self.backends.values()),
            results=rows,
            shard=self.shard,
            findings=self._findings(rows),
            inputs=self.affected.record() if self.affected else None,
            problems=list(dict.fromkeys(self.problems)),
            failures=list(dict.fromkeys(self.failures)),
            wrapped=bool(self.options.wrapper),
            seconds=round(time.monotonic() - self._began, 2),
        )

    def _findings(self, rows: list[Row]) -> list[Finding]:
        named = {id for row in rows for id in row.findings}
        named.update(*(record.defects for record in self.backends.values()))
        passed = {(self.backends[r.backend].family, r.clause) for r in rows if r.verdict == "pass"}
        fixed = {k.finding for k in self.ledger.known if (k.backend, k.clause) in passed}
        findings = self.ledger.findings.values()
        shown = (f for f in findings if f.id in named or (f.fixed_in and f.id in fixed))
        return [with_reach(finding, self.ledger.known) for finding in shown]

    def _save(self, run: Run) -> bool:
        try:
            if self.affected and run.exit_code is not None:
                self.affected.write(self.folder)
            write_run(self.folder, run)
        except OSError as error:
            problem = f"the results could not be written to {self.folder}: {error.strerror}"
            self.problems += [problem] if problem not in self.problems else []
            return False
        finally:
            self._saved = time.monotonic()
        return True


def _defects(
    record: BackendRecord, findings: Iterable[Finding], types: Collection[str]
) -> list[str]:
    """The harmful and the untried ones of the backend's release, and of the code that it calls in
    other packages, as `advise` has them. No types means any."""
    name = bundled(record.family).package if record.family else ""
    if name not in record.packages:
        return []
    versions = {canonicalize_name(key): one.version for key, one in record.packages.items()}
    return [
        finding.id
        for finding in findings
        if finding.may_harm and finding.reaches_users_of(name)
        if (version := versions.get(canonicalize_name(finding.package or "")))
        if finding.affects(version) and (not types or any(map(finding.concerns, types)))
    ]
