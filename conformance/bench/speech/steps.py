"""The backend's part in a transcription: its spans and its merge."""

from __future__ import annotations

from typing import Any

from portproof.adapters.backend import MAIN, offered_instead
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import Declined, Key, Trouble
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.authoring.compare import Violation, require
from portproof.conformance.discovery import registry
from portproof.conformance.errors import unknown
from portproof.fixtures.case import Case


class Step:
    """One op of one backend. Its answers are used as they are: their cost is what is measured."""

    def __init__(self, session: Session, op: str, entry: str | None = None) -> None:
        self._session, self._op, name = session, registry.op(op), session.target.name
        keys = [offer.key for offer in session.start().entries]
        entries = [key.entry for key in keys if (key.op, key.facet) == (op, MAIN)]
        if not entries:
            hint = "; name one that does with --merge" if op.startswith("merge_") else ""
            hint += offered_instead(session.start().family, op)
            raise CannotCheck(f"{name} does not offer {op}{hint}")
        if entry is not None and entry not in entries:
            raise unknown(f"entry of {op}", entry, entries)
        self._key = Key(op, entry or entries[0])
        try:
            self._symbol = session.load(self._key).symbol
        except NotOffered as error:
            raise CannotCheck(f"{name} does not offer {op}: {error}") from None
        self.label = name if len(entries) == 1 else f"{name} ({self._key.entry})"
        #: Whether any call ran on an emulator, which leaves the run without a time.
        self.emulated = False

    def record(self) -> dict[str, str | None]:
        name = self._session.target.name
        return {
            "backend": name,
            "op": self._op.name,
            "entry": self._key.entry,
            "symbol": self._symbol,
        }

    def __call__(self, case: Case) -> Any:
        """Raises `Violation` for an exception, a crash, a hang or nonsense."""
        name = f"{self._op.name} of {self.label}"
        try:
            answer = self._session.call(self._key, case)
            self.emulated |= answer.place == "emulated"
            return self._op.read(answer.value)
        except Declined as reason:
            raise CannotCheck(f"{name} declined: {reason}") from None
        except Trouble as trouble:
            raise Violation(f"in {name}, {trouble.message}", detail=trouble.detail) from None
        except Violation as violation:
            raise violation.when(f"in {name}") from None


def require_inside(spans: list[tuple[int, int]], length: int) -> None:
    """Spans may be poor, but they must name samples that there are."""
    for span in spans:
        inside = 0 <= span[0] <= span[1] <= length
        require(inside, f"a span does not lie in the recording's {length:,} samples", actual=span)


def require_heard(tokens: list[int], pieces: list[list[int]]) -> None:
    invented = set(tokens).difference(*pieces)
    require(not invented, "the merge has ids that no chunk had", actual=sorted(invented))
