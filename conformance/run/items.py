"""Clauses as pytest tests. This part runs wherever tests do, in pytest-xdist's workers too."""

from __future__ import annotations

import dataclasses
import functools
import json
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import pytest

from portproof.adapters.process.host.environments import Progress
from portproof.conformance import known, ops
from portproof.conformance.discovery import registry
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.run.task import Task
from portproof.conformance.run.terminal import explain
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options
from portproof.conformance.verdicts.own_inputs import Answers
from portproof.reports.format.model import Row
from portproof.reports.scores.outcome import fails
from portproof.reports.store import to_json
from portproof.reports.text import one_line

_OPS = Path(ops.__file__).resolve().parent


@dataclasses.dataclass(frozen=True)
class Checked:
    """All that comes of one task. It travels as JSON, from whichever process did the work."""

    row: Row
    notices: list[str]
    mistakes: list[str]
    answers: Answers | None


class Runner:
    """A pytest plugin that collects the planned tasks and checks them."""

    def __init__(
        self,
        options: Options,
        tasks: list[Task],
        folder: Path,
        run_id: str,
        progress: Progress = lambda line: None,
    ) -> None:
        self.options, self.tasks, self.folder, self.run_id = options, tasks, folder, run_id
        self.progress = progress
        self.subjects = Subjects(options, progress, run_id)
        self.checkers: dict[str, Checker] = {}
        self._selected: list[Task] = []
        self._current: Checker | None = None

    def to_json(self) -> str:
        options = dataclasses.asdict(self.options)
        return json.dumps([options, self.tasks, str(self.folder), self.run_id])

    @classmethod
    def from_json(cls, text: str) -> Runner:
        options, tasks, folder, run_id = json.loads(text)
        return cls(Options(**options), [Task(*task) for task in tasks], Path(folder), run_id)

    @functools.cached_property
    def ledger(self) -> known.Ledger:
        return known.ledger(self.options)

    def checker(self, backend: str) -> Checker:
        if backend not in self.checkers:
            session = self.options.session(backend, self.progress, self.run_id)
            self.checkers[backend] = Checker(session, self.options, self.ledger, self.folder)
            self.checkers[backend].inputs = self.subjects.inputs
        return self.checkers[backend]

    def check(self, task: Task) -> Row:
        """Only one backend's worker is kept, since each may hold gigabytes."""
        if (checker := self.checker(task.backend)) is not self._current:
            if self._current:
                self._current.session.close()
            self._current = checker
            mine = (other for other in self._selected if other.backend == task.backend)
            checker.chosen = frozenset((other.clause, other.entry) for other in mine)
        op = self.subjects.op(task.op, task.model)
        return checker.row(op.clause(task.clause), task.entry, op)

    def close(self, *, gently: bool) -> list[tuple[str, bool]]:
        """End the workers. Returns what any wrapper had against them, and which are findings."""
        self.subjects.close()
        for checker in self.checkers.values():
            checker.session.close(gently=gently)
        return [
            (f"with {name}, {complaint.text}", complaint.is_finding)
            for name, checker in self.checkers.items()
            for complaint in checker.session.complaints
        ]

    def pytest_collect_file(self, file_path: Path, parent: pytest.Collector) -> OpFile | None:
        if file_path.suffix == ".py" and file_path.resolve().parent == _OPS:
            return OpFile.from_parent(parent, path=file_path, runner=self)
        return None

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> None:
        order = {task: number for number, task in enumerate(self.tasks)}
        items.sort(key=lambda item: order[item.task] if isinstance(item, ClauseItem) else -1)

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._selected = [item.task for item in session.items if isinstance(item, ClauseItem)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        if isinstance(item, ClauseItem) and call.when == "call" and item.row:
            # A report's attributes are what pytest-xdist carries back.
            checker = self.checker(item.task.backend)
            answers = checker.answers.pop(item.row.key, None)
            sent = Checked(item.row, checker.notices, checker.mistakes, answers)
            report.portproof = json.dumps(to_json(sent))  # type: ignore[attr-defined]
        return report

    def pytest_sessionfinish(self, session: pytest.Session, exitstatus: int) -> None:
        if (output := getattr(session.config, "workeroutput", None)) is not None:
            output["portproof"] = self.close(gently=exitstatus != pytest.ExitCode.INTERRUPTED)


class OpFile(pytest.File):
    """A bundled op's file. The folder's `__init__.py` stands for the files of outside ops."""

    def __init__(self, *, runner: Runner, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.runner = runner

    def collect(self) -> Iterator[ClauseItem]:
        for task in self.runner.tasks:
            if self.path.stem == ("__init__" if registry.op(task.op).file else task.op):
                yield ClauseItem.from_parent(self, name=task.name, runner=self.runner, task=task)


class ClauseItem(pytest.Item):
    """`unsupported` is skipped; `warn` and `known` are expected failures, unless strict."""

    def __init__(self, *, runner: Runner, task: Task, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.runner, self.task = runner, task
        self.row: Row | None = None

    def runtest(self) -> None:
        row = self.row = self.runner.check(self.task)
        if row.verdict == "error" or fails(
            row, self.runner.options.strict or bool(self.runner.options.inputs)
        ):
            pytest.fail(explain(row, self.runner.options, self.runner.folder).plain, pytrace=False)
        if row.verdict == "unsupported":
            pytest.skip(one_line(row.message or ""))
        if row.verdict != "pass":
            why = row.message or (row.failure.message if row.failure else "")
            pytest.xfail(one_line(f"{row.verdict}: {why}"))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, self.name
