"""The pytest plugin that owns a run: it plans it, records it, and sets its exit status."""

from __future__ import annotations

import contextlib
import json
import signal
import uuid
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import pytest
from rich.console import RenderableType
from rich.text import Text

from portproof.adapters.process.host import machine
from portproof.adapters.process.host.target import BadTarget
from portproof.adapters.process.protocol.messages import Description
from portproof.adapters.signals import CannotCheck
from portproof.conformance import known
from portproof.conformance.discovery.registry import ENGINE_OPS
from portproof.conformance.errors import UsageError
from portproof.conformance.models import engine_args
from portproof.conformance.run import demands, jobs, output, plan, provenance, terminal
from portproof.conformance.run.affected import AFFECTED_FILE, INPUTS_FILE
from portproof.conformance.run.items import Checked, Runner
from portproof.conformance.run.progress import Display
from portproof.conformance.run.recorder import Recorder
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import Run
from portproof.reports.store import RESULTS_FILE
from portproof.reports.text import one_line

_ENDED_EARLY = (pytest.ExitCode.INTERRUPTED, pytest.ExitCode.INTERNAL_ERROR)


@contextlib.contextmanager
def terminating_as_interrupt() -> Iterator[None]:
    """Take SIGTERM and SIGHUP, with which CI cancels a job, as Ctrl-C."""
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGTERM, signal.SIGHUP):
            if signal.getsignal(number) == signal.SIG_DFL:
                with contextlib.suppress(ValueError):  # Not in the main thread.
                    signal.signal(number, signal.default_int_handler)
                    stack.callback(signal.signal, number, signal.SIG_DFL)
        yield


class Driver:
    """Making one checks the options, and raises `UsageError` before anything is written."""

    def __init__(self, options: Options, display: Display | None = None) -> None:
        self.options, self.display = options, display or Display()
        plan.shard(options)
        self.runner = Runner(options, [], Path(), uuid.uuid4().hex, self.display.say)
        subjects = self.runner.subjects
        self.ops = [op.name for op in (*subjects.ops, *subjects.steps)]
        for op in subjects.ops if subjects.inputs else ():
            subjects.inputs.require_valid(op)  # type: ignore[union-attr]
        try:
            sessions = [self.runner.checker(name).session for name in options.backends]
        except BadTarget as error:
            raise UsageError(str(error)) from None
        if options.source and not any(session.target.source for session in sessions):
            raise UsageError("--source is for a backend that runs from a source tree")
        if not options.models and any(session.target.is_server for session in sessions):
            raise UsageError("a server needs --model: the folder or hub id of what it serves")
        engine_args.require_a_taker(options, [session.target for session in sessions])
        if options.write_known and Path(options.write_known).exists():
            known.read(Path(options.write_known))
        self.recorder: Recorder | None = None
        #: Set once the run has ended.
        self.run: Run | None = None
        #: What kept it from beginning.
        self.obstacle: Exception | None = None
        self._afterword: list[Text] = []
        self._interrupted = self._begun = False
        self._described: dict[str, Description] = {}
        self._cleanup = contextlib.ExitStack()

    def begin(self) -> None:
        """Start each backend once, here, to learn what it offers, and plan the run.

        pytest does this as its session starts, unless it has been done to choose the jobs.
        """
        if self._begun:
            return
        self._begun = True
        self._cleanup.enter_context(terminating_as_interrupt())
        machine.guard(self.runner.run_id)
        self._cleanup.callback(machine.release, self.runner.run_id)
        self._cleanup.callback(machine.kill_marked, self.runner.run_id)
        self._cleanup.callback(self.runner.close, gently=False)
        try:
            self._plan()
        except KeyboardInterrupt:
            self._interrupted = True
        except (UsageError, BadTarget) as error:
            self.obstacle = UsageError(str(error))
        except OSError as error:
            self.obstacle = OSError(f"the results cannot be written: {error}")

    def jobs(self) -> int:
        self.begin()
        if self.obstacle or self._interrupted:
            return 1
        return self.options.jobs or jobs.safe_count(
            self.options, self._described, self.runner.tasks
        )

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        self.begin()
        if self._interrupted:
            pytest.exit("interrupted", self._finish(stopped=True))
        if isinstance(self.obstacle, UsageError):
            raise pytest.UsageError(str(self.obstacle))
        if self.obstacle:
            pytest.exit(str(self.obstacle), 3)
        if session.config.pluginmanager.has_plugin("dsession"):
            self.runner.close(gently=True)  # The jobs start workers of their own.
        session.config.pluginmanager.register(self.runner)

    def _plan(self) -> None:
        runner, options, subjects = self.runner, self.options, self.runner.subjects
        runner.folder = self._cleanup.enter_context(
            output.run_folder(options.out, RESULTS_FILE, AFFECTED_FILE, INPUTS_FILE)
        )
        recorder = self.recorder = Recorder(options, runner.ledger, runner.folder, subjects)
        for name, checker in runner.checkers.items():
            checker.folder, session = runner.folder, checker.session
            try:
                description = session.start()
                record = provenance.backend_record(
                    session.target, description, session.code_digest()
                )
            except CannotCheck as error:
                recorder.backends[name] = provenance.unstarted_record(session.target, str(error))
            else:
                notices = [*record.notices, *demands.notices(description, subjects)]
                notices += subjects.inputs.notices if subjects.inputs else ()
                recorder.backends[name] = replace(record, notices=notices)
                floor = options.min_coverage
                recorder.floors[name] = description.min_coverage if floor is None else floor
                self._described[name] = description
            if len(runner.checkers) > 1:
                session.close()
            elif options.models:
                of_engines = [name in ENGINE_OPS for name in self.ops]
                session.expect_models(counts=not all(of_engines), engine=any(of_engines))
        try:
            planned = plan.make(options, self.ops, self._described, subjects)
        except CannotCheck as error:  # The models could not be listed.
            planned = plan.Plan([], [str(error)], plan.shard(options))
        runner.tasks = planned.tasks
        recorder.follow(planned)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_make_scheduler(self, config: pytest.Config, log: Any) -> Any:
        is_default = config.getoption("dist") == "load"
        return jobs.scheduler(config, log, self.runner.tasks) if is_default else None

    @pytest.hookimpl(optionalhook=True)
    def pytest_configure_node(self, node: Any) -> None:
        node.workerinput["portproof"] = self.runner.to_json()

    def pytest_collection_finish(self, session: pytest.Session) -> None:
        self._expect(item.nodeid for item in session.items)

    @pytest.hookimpl(optionalhook=True)
    def pytest_xdist_node_collection_finished(self, ids: list[str]) -> None:
        self._expect(ids)

    def _expect(self, ids: Iterable[str]) -> None:
        names = {id.partition("::")[2].rpartition("]")[0] + "]" for id in ids}
        if self.recorder:
            self.recorder.expected = [task for task in self.runner.tasks if task.name in names]
            self.display.total = len(self.recorder.expected)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self.recorder and (sent := getattr(report, "portproof", None)):
            checked = msgspec.convert(json.loads(sent), Checked)
            if self.recorder.affected and checked.answers:
                self.recorder.affected.add(checked.row, checked.answers)
            self.recorder.mistakes.update(dict.fromkeys(checked.mistakes))
            self.recorder.add(checked.row, checked.notices)
            self.display.done = len(self.recorder.rows)
            self.display.say(f"{checked.row.backend}: {checked.row.model or checked.row.op}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if self.recorder:
            self.recorder.complain(getattr(node, "workeroutput", {}).get("portproof", ()))

    def pytest_keyboard_interrupt(self, excinfo: pytest.ExceptionInfo[BaseException]) -> None:
        # pytest and pytest-xdist stop early by raising subclasses of it.
        self._interrupted = excinfo.type is KeyboardInterrupt

    def pytest_internalerror(self, excrepr: object) -> None:
        if self.recorder:
            self.recorder.problems.append(f"a fault in Portproof or pytest\n{excrepr}")

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None, None, None]:
        yield
        stopped = session.exitstatus in _ENDED_EARLY or session.shouldfail or session.shouldstop
        if not session.config.getoption("collectonly"):
            session.exitstatus = self._finish(stopped=bool(stopped)) or session.exitstatus

    def _finish(self, *, stopped: bool) -> int:
        if self.recorder is None:
            return 130 if self._interrupted else 3
        self.recorder.complain(self.runner.close(gently=not self._interrupted))
        if self.runner.tasks and not self.recorder.expected and not stopped:
            self.recorder.problems.append(
                "no clause was selected: pass --pyargs portproof.conformance, and look at any -k"
            )
        self.run = self.recorder.finish(interrupted=self._interrupted, stopped=stopped)
        if (path := self.options.write_known) and self.run.complete:
            try:
                count = known.append(Path(path), self.run.results, self.runner.folder)
                self._afterword = [
                    Text(one_line(f"Added {count} to the known failures in {path}."))
                ]
            except (OSError, UsageError) as error:
                self._afterword = [Text(one_line(f"The known failures were not written: {error}"))]
                return self.run.exit_code or 3
        return self.run.exit_code or 0

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self.run and not self.display.shown:
            terminalreporter.section("portproof")
            terminalreporter.write(
                terminal.as_text(self.summary(self.run, terminalreporter.verbosity > 0))
            )

    def summary(self, run: Run, verbose: bool = False) -> list[RenderableType]:
        return [
            *terminal.summary(run, self.runner.folder, verbose or self.options.verbose),
            *self._afterword,
        ]

    def pytest_unconfigure(self) -> None:
        self._cleanup.close()
