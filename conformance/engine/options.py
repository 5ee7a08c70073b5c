"""What a run of the clauses was asked to do."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from portproof.adapters.host.environments import Progress
from portproof.adapters.host.session import (
    DEFAULT_START_TIMEOUT,
    DEFAULT_TIMEOUT,
    Session,
    WorkerOptions,
)
from portproof.adapters.host.target import parse_target
from portproof.conformance import registry
from portproof.conformance.clause import Clause
from portproof.conformance.clause import matches as matches
from portproof.fixtures.case import Profile


@dataclass(frozen=True)
class Options:
    """The flags of `portproof check`, whose help says what each means."""

    backends: Sequence[str] = ("numpy",)
    ops: Sequence[str] = ()
    clauses: Sequence[str] = ()
    profile: Profile = "quick"
    seed: int = 0
    device: str = "auto"
    python: str | None = None
    source: str | None = None
    wrapper: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    start_timeout: float = DEFAULT_START_TIMEOUT
    #: In GiB.
    memory: float | None = None
    sweep_limit: int | None = None
    strict: bool = False
    no_tagged: bool = False
    no_shrink: bool = False
    known: Sequence[str] = ()
    no_known: bool = False
    write_known: str | None = None
    shard: str | None = None
    out: str | None = None

    def wants(self, clause: Clause) -> bool:
        return not self.clauses or any(matches(clause, pattern) for pattern in self.clauses)

    def session(
        self,
        backend: str,
        progress: Progress = lambda line: None,
        run_id: str = "",
        kind: type[Session] = Session,
    ) -> Session:
        """A session, not yet started, with the backend as these options have it run."""
        worker = WorkerOptions(
            self.device,
            self.timeout,
            ops=registry.names(),
            start_timeout=self.start_timeout,
            wrapper=shlex.split(self.wrapper or ""),
            memory=None if self.memory is None else int(self.memory * 2**30),
            run_id=run_id,
            progress=progress,
        )
        return kind(parse_target(backend, self.python, self.source), worker)

    def backend_flags(self) -> list[str]:
        """The flags that another command needs, to run a backend in the same way."""
        flags = []
        for name in ("device", "python", "source", "wrapper", "timeout", "memory"):
            if (value := getattr(self, name)) != getattr(Options, name):
                flags += [f"--{name}", f"{value:g}" if isinstance(value, float) else value]
        return flags
