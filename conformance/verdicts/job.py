"""One clause of one entry while it is being checked, and the files that its failures leave."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path

from portproof.adapters.process.host.target import Target
from portproof.adapters.process.protocol.messages import Key
from portproof.conformance.authoring.clause import Clause, Op
from portproof.conformance.files import casefile
from portproof.conformance.known import Known, writing
from portproof.conformance.known.symptoms import FailingSet
from portproof.conformance.verdicts.caller import Caller
from portproof.conformance.verdicts.tally import Breach, Tally
from portproof.reports.format.model import Row


@dataclass
class Job:
    op: Op
    clause: Clause
    row: Row
    #: For a replay: the one case to try.
    saved: casefile.Saved | None
    tally: Tally
    callers: list[Caller] = field(default_factory=list)
    #: The known failures that no longer happen.
    stale: list[Known] = field(default_factory=list)

    @property
    def key(self) -> Key:
        return Key(self.row.op, self.row.entry, self.clause.facet)

    def save_case(self, folder: Path, breach: Breach, target: Target) -> str:
        """Returns the file's path within the run's folder."""
        row = self.row
        places = {
            "backend": None if target.anywhere == row.backend else target.anywhere,
            "model": self.op.subject.target,
            "op_file": self.op.file,
        }
        found = {name: place for name, place in places.items() if place}
        about = (row.entry, row.backend, breach.case, breach.swept, row.model, found)
        return casefile.save(folder, casefile.Saved(self.clause, *about))

    def save_drafts(self, folder: Path, target: Target) -> None:
        """For `--write-known`: all the inputs that failed, for each kind of failure."""
        tally = self.tally
        drafts = [
            {
                "kind": kind,
                "reason": smallest.violation.message,
                "case_file": self.save_case(folder, smallest, target),
                "failing": FailingSet.of(tally.found[kind], tally.ended_at).text(),
                "model_type": self.op.subject.model_type or None,
            }
            for kind, smallest in tally.smallest.items()
        ]
        if drafts:
            writing.save_drafts(folder, self.row, drafts)
