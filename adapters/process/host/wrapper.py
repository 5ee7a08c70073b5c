"""What a `--wrapper`, such as compute-sanitizer, makes of the worker that it runs.

Its exit status is not enough. A sanitizer exits 0 on a finding unless it was given
`--error-exitcode`, and passes on the status of a worker that crashed. So its output is read too.
"""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass

from portproof.adapters.process.protocol.secrets import masked

#: Those that end with a count of their findings.
_SANITIZERS = ("compute-sanitizer", "cuda-memcheck", "valgrind")
_SUMMARY = re.compile(r"\b(?:ERROR|RACECHECK) SUMMARY: ([0-9]+)")
#: How compute-sanitizer and valgrind begin each line.
_OWN_LINE = re.compile(r"={9}|==[0-9]+==")
_FINDING = re.compile(
    r"=+ (?:\w+: )?(?:Invalid |Uninitialized |Race reported|Barrier error|Potential .*hazard)"
)
_NEVER_ATTACHED = "terminated before first instrumented API call"
_KEPT_LINES, _LONGEST_LINE = 40, 2**16


@dataclass(frozen=True)
class Complaint:
    text: str
    #: True for a finding, which fails the run. Otherwise the wrapper's verdict is unknown.
    is_finding: bool


class Wrapper:
    """Reads all that one wrapped worker prints."""

    def __init__(self, command: Sequence[str]) -> None:
        self._name = os.path.basename(command[0])
        self._is_sanitizer = any(os.path.basename(word) in _SANITIZERS for word in command)
        status = re.search(r"--error-exitcode[= ]([1-9][0-9]*)", shlex.join(command))
        self._status_of_a_finding = int(status[1]) if status else None
        self._counts: list[int] = []
        self._reported = self._never_attached = False
        #: The first of its own lines, since later findings often follow from the first.
        self._lines: list[str] = []
        self._partial = b""

    def read(self, chunk: bytes) -> None:
        *lines, partial = (self._partial + chunk).split(b"\n")
        self._partial = partial[-_LONGEST_LINE:]
        for line in (line.decode(errors="replace") for line in lines):
            summary, own = _SUMMARY.search(line), _OWN_LINE.match(line)
            self._counts += [int(summary[1])] if summary else []
            self._reported |= bool(_FINDING.search(line))
            self._never_attached |= _NEVER_ATTACHED in line
            if summary or (own and len(self._lines) < _KEPT_LINES and "Host Frame" not in line):
                self._lines.append(masked(line)[:300])

    def complaint(self, status: int | None, *, lost: bool, output: str) -> Complaint | None:
        """Once it has ended. `lost` is for a worker that crashed, hung or was killed."""
        self.read(b"\n")
        said = "\n".join(self._lines) or output
        if any(self._counts) or self._reported:
            return Complaint(f"{self._name} reported errors\n{said}", True)
        if status is None:
            words = "did not end"
        elif status:
            if lost and self._counts:
                return None
            words = f"exited with status {status}"
            is_own_status = status == self._status_of_a_finding or not lost
            if is_own_status and not (self._counts or self._never_attached):
                return Complaint(f"{self._name} {words}\n{said}".strip(), True)
            words += " when a worker was lost, and gave no verdict on its calls" * lost
        elif self._is_sanitizer and not (self._counts or self._status_of_a_finding):
            words = "printed no summary, and has no --error-exitcode by which to report a finding"
        else:
            return None
        return Complaint(f"{self._name} {words}\n{said}".strip(), False)
