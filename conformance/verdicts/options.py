"""What a run of the clauses was asked to do."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from portproof.adapters.process.host.environments import Progress
from portproof.adapters.process.host.session import (
    Session,
    WorkerOptions,
)
from portproof.adapters.process.host.target import BadTarget, parse_target
from portproof.adapters.server.address import is_address
from portproof.conformance.authoring.clause import Clause, matches
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.files.lockfiles import described
from portproof.conformance.flags import Flags, spelling


@dataclass(frozen=True)
class Options(Flags):
    """The flags of `portproof check`, and what follows from them."""

    def __post_init__(self) -> None:
        """Backends are named everywhere as they stand here, so credentials must go at once."""
        try:
            names = [parse_target(b).name if is_address(b) else b for b in self.backends]
        except BadTarget as error:
            raise UsageError(str(error)) from None
        if names != list(self.backends):
            object.__setattr__(self, "backends", list(dict.fromkeys(names)))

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
        registry.add_files(self.op_files)
        worker = WorkerOptions(
            self.device,
            self.timeout,
            ops=registry.all_names(),
            start_timeout=self.start_timeout,
            wrapper=shlex.split(self.wrapper or ""),
            memory=None if self.memory is None else int(self.memory * 2**30),
            run_id=run_id,
            progress=progress,
        )
        target = parse_target(backend, self.python, self.source)
        if target.is_server:
            from portproof.adapters.process.host.remote import Remote

            return Remote(target, worker, self.models, self.served_model, self.profile)
        return kind(described(target), worker)

    def backend_flags(self) -> list[str]:
        """The flags that another command needs, to run a backend in the same way."""
        flags = []
        for name in ("device", "python", "source", "wrapper", "timeout", "memory", "served_model"):
            if (value := getattr(self, name)) != getattr(Options, name):
                flags += [
                    f"--{spelling(name)}",
                    f"{value:g}" if isinstance(value, float) else value,
                ]
        flags += [word for path in self.op_files for word in ("--op-file", path)]
        flags += [word for text in self.engine_args for word in ("--engine-arg", text)]
        return flags + ["--trust-remote-code"] * self.trust_remote_code
