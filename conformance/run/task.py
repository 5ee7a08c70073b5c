"""The unit of a run's work."""

from __future__ import annotations

from typing import NamedTuple

from portproof.reports.format.model import Row


class Task(NamedTuple):
    """One verdict to be reached."""

    backend: str
    entry: str
    clause: str
    model: str | None = None

    @property
    def op(self) -> str:
        return self.clause.partition(".")[0]

    @property
    def name(self) -> str:
        """As a pytest test."""
        return f"{self.clause}[{':'.join(filter(None, [self.backend, self.entry, self.model]))}]"

    @property
    def group(self) -> tuple[str, str]:
        """The tasks of a group stay together, in one shard and one job."""
        return self.backend, self.op if self.model is None else f"model {self.model}"

    @classmethod
    def of(cls, row: Row) -> Task:
        return cls(row.backend, row.entry, row.clause, row.model)
