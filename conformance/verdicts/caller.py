"""Calls one entry on a clause's behalf, and counts the workers that this loses."""

from __future__ import annotations

import contextlib
import functools
import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, MANY
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.protocol.messages import (
    Answer,
    Capped,
    Declined,
    Key,
    Mode,
    Trouble,
)
from portproof.adapters.process.protocol.values import numbers_in, plain
from portproof.adapters.signals import CannotCheck, NotOffered, Place
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Clause, Op, Refused, Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.errors import UNFIT
from portproof.conformance.known.symptoms import Symptom
from portproof.conformance.verdicts import sparse_calls
from portproof.fixtures.case import Case
from portproof.reports.format.model import Kind

#: How many lost workers an entry may cost, and a whole backend, before the rest is `error`.
_FOR_AN_ENTRY = {"hung": 2, "crashed": 10}
_FOR_A_BACKEND = {"hung": 8, "crashed": 100}

#: A worker sends a result of this many numbers without question. For a larger one the host first
#: sees that the reference's is of that order: reading millions of spans would take it a minute.
FEW_NUMBERS = 2**18
_TIMES_THE_REFERENCE = 4
#: The allowance where there is no reference to go by.
_MANY_NUMBERS = 2**26
#: An assert in a kernel, in the words of torch, CUDA's driver, its runtime and the emulator.
_DEVICE_ASSERT = re.compile("device-side assert|CUDA_ERROR_ASSERT|ErrorAssert|fails the assertion")
#: On a GPU each of those costs a worker, so a clause stops sending bad input after this many.
_MOST_ASSERTS = 3


class Losses:
    """The workers that a backend has lost. Restarting one can take a quarter of a minute."""

    def __init__(self) -> None:
        self._by_entry: Counter[tuple[str, str, str]] = Counter()
        self._by_kind: Counter[str] = Counter()

    def add(self, key: Key, kind: str, count: int = 1) -> None:
        self._by_entry[key.op, key.entry, kind] += count
        self._by_kind[kind] += count

    def require_few(self, key: Key) -> None:
        for kind, most in _FOR_AN_ENTRY.items():
            if self._by_entry[key.op, key.entry, kind] >= most:
                raise CannotCheck(f"not tried, since this entry has {kind} {most} times")
            if self._by_kind[kind] >= (most := _FOR_A_BACKEND[kind]):
                raise CannotCheck(f"not tried, since this backend has {kind} {most} times")


class Caller:
    """Implements `clause.Call`. A declined case raises `Declined`."""

    def __init__(
        self,
        session: Session,
        op: Op,
        clause: Clause,
        key: Key,
        losses: Losses,
        excuses: Callable[[Case], bool] = lambda case: False,
        known_to_fail: Callable[[Case], bool] = lambda case: False,
    ) -> None:
        self.session, self.op, self.clause, self.key = session, op, clause, key
        self.losses, self._excuses, self._known_to_fail = losses, excuses, known_to_fail
        self.memo: dict[str, Any] = {}
        self.notes: dict[str, str] = {}
        self.places: set[Place] = set()
        #: The facets that have been called.
        self.called: set[str] = set()
        self.weights: Sequence[str] = session.load(key).weights
        #: With the `many` facet, the arguments that go as arrays of one element.
        self.swept: Sequence[str] = ()
        #: The calls made for the current case, each with its result or None.
        self._calls: list[tuple[Mapping[str, Any], Any]] = []
        self._answered: list[tuple[Mapping[str, Any], Any]] = []
        #: What stood in for an answer in the current case, other than the backend's own refusal.
        self._unanswered: list[Exception] = []
        self._allowance = FEW_NUMBERS
        self._asserts = 0

    def __call__(self, /, **arguments: Any) -> Any:
        return self._one(arguments, watch=False).value

    def answer(self, /, **arguments: Any) -> Answer:
        return self._one(arguments, watch=True)

    def in_turn(self, steps: Sequence[Mapping[str, Any]], mode: Mode = "plain") -> list[Any]:
        found = self._outcomes(steps, mode, watch=False)
        return [outcome.value if isinstance(outcome, Answer) else outcome for outcome in found]

    def facet(self, name: str) -> Caller | None:
        key = self.key._replace(facet=name)
        try:
            clause = replace(self.clause, facet=name, read=results.as_given)
            other = Caller(self.session, self.op, clause, key, self.losses)
        except NotOffered:
            return None
        other.places, other.notes, other.called = self.places, self.notes, self.called
        other._unanswered = self._unanswered
        return other

    def other(self, op: Op, facet: str = MAIN) -> Caller | None:
        keys = (Key(op.name, entry, facet) for entry in (self.key.entry, DEFAULT_ENTRY))
        clause = next(clause for clause in op.clauses if clause.facet == facet)
        for key in filter(self.session.start().offer, keys):
            with contextlib.suppress(NotOffered):
                other = Caller(self.session, op, clause, key, self.losses)
                other.notes = self.notes
                return other
        return None

    def excuses(self, case: Case) -> bool:
        return self._excuses(case)

    def known_to_fail(self, case: Case) -> bool:
        return self._known_to_fail(case)

    def check(self, case: Case) -> None:
        """Apply the clause to one case."""
        self._calls.clear()
        self._answered.clear()
        self._unanswered.clear()
        try:
            self.clause.check(self, case)
        except UNFIT:
            # A result can be so far out of shape that the clause trips over it.
            for arguments, value in self._answered if self.key.facet == MAIN else ():
                self.judge(Case(arguments), value)
            raise
        if self._unanswered and self.op.file and not (self.clause.common or self.clause.refusal):
            raise self._unanswered[0]  # The user's clause caught it, with `except Exception`, say.

    def judge(self, case: Case, value: Any) -> None:
        """Apply the op's comparison.

        If the comparison itself raises, say an IndexError, the fault is either its own or a
        malformed result's. It is tried on the reference's result to tell which.
        """
        try:
            self.op.compare(case, value)
        except UNFIT:
            self.op.compare(case, self.op.read(plain(self.op.reference(**case))))
            raise results.nonsense(value, f"of the form that {self.op.name} has") from None

    def symptom(self, case: Case, violation: Violation, *actual: Any) -> Symptom:
        """How the case failed. The answer, if not given, is that of the latest `check`."""
        own = [value for step, value in self._calls if _is_same_call(step, case)]
        answers = actual or own or [value for _, value in self._calls] or [violation.whole[1]]

        def expected() -> Any:
            if self.clause.facet != MAIN:
                return violation.wanted if violation.whole[0] is None else violation.whole[0]
            try:
                return self.op.read(plain(self.op.reference(**case)))
            except (*UNFIT, AssertionError, Skipped, Violation):
                return None

        answer = answers[-1] if violation.kind == "wrong" else None
        seen = case, violation.kind, violation.message, answer
        return Symptom(*seen, functools.cache(expected), self.op.tokens)

    def blame(self, trouble: Trouble, *, last: bool = True) -> Violation:
        """The violation for a call that gave no answer. Only the last can have lost the worker."""
        if trouble.place:
            self.places.add(trouble.place)
        if trouble.kind == "large":
            violation = Violation(f"{trouble.message}: over {self._allowance:,} numbers")
            violation.halts = True
            return violation
        if self.session.running or not last:
            kind = Refused if trouble.kind == "raised" else Violation
            return kind(trouble.message, kind="raised", detail=trouble.detail)
        lost: Kind = "hung" if trouble.kind == "hung" else "crashed"
        self.losses.add(self.key, lost)
        return Violation(trouble.message, kind=lost, detail=trouble.detail)

    def _one(self, arguments: Mapping[str, Any], watch: bool) -> Answer:
        (outcome,) = self._outcomes([arguments], "plain", watch)
        if isinstance(outcome, Violation):
            raise outcome
        return outcome

    def _outcomes(
        self, steps: Sequence[Mapping[str, Any]], mode: Mode, watch: bool
    ) -> list[Answer | Violation]:
        self.called.add(self.key.facet)
        try:
            outcomes = self._send(steps, mode, watch)
        except Exception as error:
            self._unanswered += [error] * (not isinstance(error, Refused))
            raise
        self._unanswered += (
            o for o in outcomes if isinstance(o, Violation) and not isinstance(o, Refused)
        )
        return outcomes

    def _send(
        self, steps: Sequence[Mapping[str, Any]], mode: Mode, watch: bool
    ) -> list[Answer | Violation]:
        self.losses.require_few(self.key)
        sent = [{**step, **{name: np.array([step[name]]) for name in self.swept}} for step in steps]
        bad = any(getattr(step, "valid", None) is not None for step in steps)
        send = functools.partial(self.session.in_turn, self.key, sent, watch=watch, bad=bad)
        if mode == "sparse":
            send = functools.partial(sparse_calls.call, self.session, send)
        else:
            send = functools.partial(send, mode)
        if bad and self._asserts >= _MOST_ASSERTS:
            raise Capped("each refusal by a device-side assert costs a worker")
        try:
            outcomes = send(most=self._allowance)
            large = [
                s for s, o in zip(steps, outcomes, strict=True) if getattr(o, "kind", 0) == "large"
            ]
            if (allowance := max(map(self._fair_size, large), default=0)) > self._allowance:
                self._allowance = allowance
                outcomes = send(most=allowance)
        except Trouble as trouble:
            if len(steps) > 1 or not _refuses_by_assert(steps[0], trouble):
                raise self.blame(trouble) from None
            outcomes = [trouble]
        return [self._read(step, outcome) for step, outcome in zip(steps, outcomes, strict=True)]

    def _fair_size(self, step: Mapping[str, Any]) -> int:
        """The most numbers that a right result can have for this input."""
        try:
            if self.key.facet not in (MAIN, MANY):
                return _MANY_NUMBERS
            largest = self.op.largest or self.op.reference
            return FEW_NUMBERS + _TIMES_THE_REFERENCE * numbers_in(largest(**step))
        except (*UNFIT, AssertionError):  # It is bad input, so no result is right.
            return 0

    def _read(
        self, step: Mapping[str, Any], outcome: Answer | Declined | Trouble
    ) -> Answer | Violation:
        if isinstance(outcome, Declined):
            raise outcome
        if isinstance(outcome, Trouble):
            self._calls.append((step, None))
            if _refuses_by_assert(step, outcome):
                self._asserts += not self.session.running
                self.notes["assert"] = "refuses by a device-side assert, which ends its process"
                return Refused(outcome.message, kind="raised", detail=outcome.detail)
            return self.blame(outcome)
        self.places.add(outcome.place)
        try:
            value = each_answer(outcome.value, 1)[0] if self.key.facet == MANY else outcome.value
            value = self.clause.read(value)
        except Violation as violation:
            self._calls.append((step, outcome.value))
            return violation
        self._calls.append((step, value))
        if not self.clause.refusal:
            self._answered.append((step, value))
        return replace(outcome, value=value)


def _refuses_by_assert(step: Mapping[str, Any], trouble: Trouble) -> bool:
    """An assert is how a kernel refuses bad input. On valid input it is a fault like any other."""
    is_bad = getattr(step, "valid", None) is not None
    return is_bad and trouble.kind == "fault" and bool(_DEVICE_ASSERT.search(trouble.message))


def _is_same_call(step: Mapping[str, Any], case: Case) -> bool:
    return step.keys() == case.keys() and all(step[name] is case[name] for name in case)


def each_answer(answers: Any, count: int) -> list[Any]:
    """The answers that the `many` facet gave for this many inputs."""
    is_counts = isinstance(answers, np.ndarray) and answers.ndim == 1 and answers.dtype.kind in "iu"
    found = answers.tolist() if is_counts else results.items(answers, "one answer for each input")
    if len(found) != count:
        raise Violation(f"there are {len(found)} answers for {count} inputs")
    return list(found)
