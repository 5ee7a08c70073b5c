"""Running the default profile on one mutant, in a fork of a process that has everything loaded."""

from __future__ import annotations

import gc
import mmap
import multiprocessing
import os
import resource
import signal
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from mutation.record import Outcome
from mutation.subjects import Install
from portproof.adapters.process.host.inprocess import InProcess
from portproof.adapters.process.protocol.messages import Key
from portproof.adapters.signals import CannotCheck
from portproof.conformance import known
from portproof.conformance.authoring.clause import Clause
from portproof.conformance.discovery import registry
from portproof.conformance.ops._offsets import CLAUSE as OFFSETS
from portproof.conformance.verdicts.checker import Checker
from portproof.conformance.verdicts.options import Options

#: A call that takes more CPU time than this has hung.
CALL_SECONDS = 3
_MEMORY_BYTES = 2 * 2**30
_OPTIONS = Options(device="cpu", no_shrink=True, no_known=True)

#: Shared with the forks: 1 while the backend's code runs.
_in_call = mmap.mmap(-1, 1)


class Broken(Exception):
    """The unmutated code does not pass, so no mutant's failure would mean anything."""


class _Watched(InProcess):
    """Ends the process when a call hangs."""

    def _exchange(
        self, command: str, payload: dict[str, Any], timeout: float, more_memory: int | None = None
    ) -> Any:
        if not command.startswith("calls:"):
            return super()._exchange(command, payload, timeout)
        _in_call[0] = 1
        signal.setitimer(signal.ITIMER_PROF, CALL_SECONDS)
        try:
            return super()._exchange(command, payload, timeout)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
            _in_call[0] = 0


class Trials:
    """The engine, cases and seed are those of `portproof check`. Only the worker is left out."""

    def __init__(self, backend: str, op: str) -> None:
        self._op, self._session = op, _OPTIONS.session(backend, kind=_Watched)
        self._session.start()
        # Few faults check their arguments' shapes, and that is not what they are there to show.
        clauses = (c for c in registry.op(op).clauses if c.name != "refuses-malformed-arrays")
        self._clauses = list(map(_made_once, clauses))
        self._sound: set[str] = set()

    def run(self, install: Install, hint: str | None = None) -> Outcome:
        """Stop at the first clause that breaks, trying the one named `hint` first."""
        clauses = sorted(self._clauses, key=lambda c: (c.level != "must", c.name != hint))
        outcome = self._fork(install, clauses)
        if outcome.caught and outcome.clause not in self._sound:
            culprit = [clause for clause in clauses if clause.name == outcome.clause]
            if (unmutated := self._fork(lambda folder: None, culprit)).verdict != "survived":
                raise Broken(f"{self._op} does not pass unmutated: {unmutated}")
            self._sound.add(culprit[0].name)
        return outcome

    def _fork(self, install: Install, clauses: Sequence[Clause]) -> Outcome:
        context = multiprocessing.get_context("fork")
        ours, theirs = context.Pipe(duplex=False)
        outcome, _in_call[0] = Outcome("error"), 0
        with ours, tempfile.TemporaryDirectory() as folder:
            arguments = install, clauses, Path(folder), theirs
            with theirs:
                (child := context.Process(target=self._check, args=arguments, daemon=True)).start()
            child.join()
            while ours.poll() and (message := _received(ours)):
                outcome = message
        if child.exitcode == 0:
            return outcome
        return outcome if _in_call[0] else Outcome("error", outcome.clause)

    def _check(
        self, install: Install, clauses: Sequence[Clause], folder: Path, parent: Connection
    ) -> None:
        """The last outcome sent stands."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        # What the fork inherits must cost the mutant neither memory nor the time to collect it.
        gc.freeze()
        data_pages = int(Path("/proc/self/statm").read_text().split()[5])
        limit = data_pages * mmap.PAGESIZE + _MEMORY_BYTES
        _, highest = resource.getrlimit(resource.RLIMIT_DATA)
        resource.setrlimit(resource.RLIMIT_DATA, (limit, highest))
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        try:
            install(folder)
        except Exception:
            return parent.send(Outcome("unbuilt"))
        try:
            self._session.load(Key(self._op))
        except CannotCheck as error:
            return parent.send(Outcome("unbuilt" if "not compile" in str(error) else "error"))
        checker = Checker(self._session, _OPTIONS, known.ledger(_OPTIONS))
        ending = Outcome("survived")
        for clause in clauses:
            # This stands if a call crashes or hangs, as it would with a worker.
            parent.send(Outcome("fail" if clause.level == "must" else "warn", clause.name))
            # Sparse arrays count against the limit, and calls on them have one of their own.
            own = highest if clause.name == OFFSETS else limit
            resource.setrlimit(resource.RLIMIT_DATA, (own, highest))
            verdict = checker.row(clause, "default").verdict
            if verdict in ("fail", "warn"):
                return None
            if verdict == "error":
                ending = Outcome("error", clause.name)
        return parent.send(ending)


def _received(connection: Connection) -> Outcome | None:
    try:
        outcome: Outcome = connection.recv()
    except EOFError:
        return None
    return outcome


def _made_once(clause: Clause) -> Clause:
    """The clause with its fixed cases made now, and not again in each fork."""
    fixed = list(clause.cases.fixed(_OPTIONS.profile))
    return replace(clause, cases=replace(clause.cases, fixed=lambda profile: fixed))
