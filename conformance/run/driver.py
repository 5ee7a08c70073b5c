"""The pytest plugin that owns a run: it plans it, records it, and sets its exit status."""

from __future__ import annotations

import contextlib
import json
import signal
import uuid
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

import pytest
from rich.console import RenderableType
from rich.text import Text

from portproof.adapters.host import machine
from portproof.adapters.host.target import BadTarget
from portproof.adapters.protocol.messages import Description
from portproof.adapters.signals import CannotCheck
from portproof.conformance import known
from portproof.conformance.engine.options import Options
from portproof.conformance.errors import UsageError
from portproof.conformance.run import output, plan, provenance, terminal
from portproof.conformance.run.items import Runner
from portproof.conformance.run.progress import Display
from portproof.conformance.run.recorder import Recorder
from portproof.reports.model import Row, Run
from portproof.reports.store import RESULTS_FILE, from_json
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
        self.ops = plan.chosen_ops(options)
        plan.shard(options)
        self.runner = Runner(options, [], Path(), uuid.uuid4().hex, self.display.say)
        try:
            sessions = [self.runner.checker(name).session for name in options.backends]
        except BadTarget as error:
            raise UsageError(str(error)) from None
        if options.source and not any(session.target.source for session in sessions):
            raise UsageError("--source is for a backend that runs from a source tree")
        if options.write_known and Path(options.write_known).exists():
            known.read(Path(options.write_known))
        self.recorder: Recorder | None = None
        #: Set once the run has ended.
        self.run: Run | None = None
        #: What kept it from beginning.
        self.obstacle: Exception | None = None
        self._afterword: list[Text] = []
        self._interrupted = False
        self._cleanup = contextlib.ExitStack()

    @pytest.hookimpl(tryfirst=True)
    def pytest_sessionstart(self, session: pytest.Session) -> None:
        """Start each backend once, here, to learn what it offers."""
        self._cleanup.enter_context(terminating_as_interrupt())
        self._cleanup.callback(machine.kill_marked, self.runner.run_id)
        self._cleanup.callback(self.runner.close, gently=False)
        try:
            self._plan(session.config)
        except KeyboardInterrupt:
            self._interrupted = True
            pytest.exit("interrupted", self._finish(stopped=True))
        except (UsageError, BadTarget) as error:
            self.obstacle = UsageError(str(error))
            raise pytest.UsageError(str(error)) from None
        except OSError as error:
            self.obstacle = OSError(f"the results cannot be written: {error}")
            pytest.exit(str(self.obstacle), 3)
        session.config.pluginmanager.register(self.runner)

    def _plan(self, config: pytest.Config) -> None:
        runner = self.runner
        runner.folder = self._cleanup.enter_context(
            output.run_folder(self.options.out, RESULTS_FILE)
        )
        recorder = self.recorder = Recorder(self.options, runner.ledger, runner.folder)
        descriptions: dict[str, Description] = {}
        for name, checker in runner.checkers.items():
            checker.folder, target = runner.folder, checker.session.target
            try:
                descriptions[name] = checker.session.start()
                recorder.backends[name] = provenance.backend_record(target, descriptions[name])
            except CannotCheck as error:
                recorder.backends[name] = provenance.unstarted_record(target, str(error))
            if len(runner.checkers) > 1 or config.pluginmanager.has_plugin("dsession"):
                checker.session.close()
        planned = plan.make(self.options, self.ops, descriptions)
        runner.tasks, recorder.problems = planned.tasks, planned.problems
        recorder.shard = planned.shard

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
            row, notices = json.loads(sent)
            self.recorder.add(from_json(Row, row), notices)
            self.display.done = len(self.recorder.rows)
            self.display.say(f"{row['backend']}: {row['op']}")

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        if self.recorder:
            self.recorder.problems += getattr(node, "workeroutput", {}).get("portproof", ())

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
        self.recorder.problems += self.runner.close(gently=not self._interrupted)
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
            terminalreporter.write(terminal.as_text(self.summary(self.run)))

    def summary(self, run: Run) -> list[RenderableType]:
        return [*terminal.summary(run, self.runner.folder), *self._afterword]

    def pytest_unconfigure(self) -> None:
        self._cleanup.close()
