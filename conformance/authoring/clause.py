"""Ops and their clauses, as the files in `ops/` declare them."""

from __future__ import annotations

import copy
import fnmatch
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Protocol, TypeVar, get_args

import numpy as np

from portproof.adapters.backend import MAIN
from portproof.adapters.process.protocol.messages import Answer, Mode
from portproof.adapters.process.protocol.values import arrays_in
from portproof.adapters.signals import Place
from portproof.conformance.authoring.compare import Violation, as_must, same
from portproof.conformance.authoring.results import Reader, as_given
from portproof.conformance.authoring.subject import Subject
from portproof.conformance.errors import unknown
from portproof.fixtures.case import Case, Cases, Profile, Sweep
from portproof.reports.format.model import Level

if TYPE_CHECKING:
    from portproof.fixtures.workloads import Workload

#: Under this name a module keeps the ops that it made, so that a second `op = Op(...)` drops none.
MADE_HERE = "__portproof_ops__"


class Call(Protocol):
    """One entry of one backend, as a clause sees it. An exception there raises `Violation`."""

    #: Lasts for all the cases of one clause.
    memo: dict[str, Any]
    #: The values are recorded in the clause's row.
    notes: dict[str, str]
    #: The arguments that the entry prepares once.
    weights: Sequence[str]
    #: Where its calls have done their work so far.
    places: set[Place]

    def __call__(self, /, **arguments: Any) -> Any:
        """The result, as the op's reader gives it."""

    def answer(self, /, **arguments: Any) -> Answer:
        """The result, with the arguments that the call changed or shares storage with."""

    def in_turn(self, steps: Sequence[Mapping[str, Any]], mode: Mode = "plain") -> list[Any]:
        """Each step's result or `Violation`, all steps using the first one's buffers."""

    def facet(self, name: str) -> Call | None:
        """Another facet of the same entry, if it has one. Its results come as they were given."""

    def other(self, op: Op, facet: str = MAIN) -> Call | None:
        """The same backend's function for another op, if it has one: the same entry's, or else
        the default one's. Its results come as that op's reader gives them."""

    def excuses(self, case: Case) -> bool:
        """Whether a wrong result on this case is reported already, by one of the op's own clauses.

        A port that is one off on every call breaks `matches-reference`. `repeats` sees wrong
        results too, but must not claim that a second call differs, so it asks this and skips.
        """

    def known_to_fail(self, case: Case) -> bool:
        """Whether the case lies in the region of a known failure of one of those clauses."""


class Refused(Violation):
    """The backend raised an ordinary exception, which is a failure unless the input is bad."""


class Skipped(Exception):
    """The clause has nothing to say about this case, which then does not count."""


Check = Callable[[Call, Case], None]
C = TypeVar("C", bound=Check)


@dataclass(frozen=True)
class Clause:
    """One sentence about an op."""

    id: str
    level: Level
    sentence: str
    check: Check
    cases: Cases
    read: Reader
    facet: str = MAIN
    sweeps: Callable[[Profile], Iterable[Sweep]] | None = None
    #: One of the clauses that all ops have.
    common: bool = False
    needs_gpu: bool = False
    #: Its cases are bad input.
    refusal: bool = False
    #: It does nothing but apply the op's comparison.
    compares: bool = False

    @property
    def op(self) -> str:
        return self.id.partition(".")[0]

    @property
    def name(self) -> str:
        """The id without the op."""
        return self.id.partition(".")[2]


def matches(clause: Clause, pattern: str) -> bool:
    """Whether a glob matches the clause's id, with or without its op."""
    return any(fnmatch.fnmatchcase(name, pattern) for name in (clause.id, clause.name))


class Op:
    """A function with a golden reference, from which it takes its name and specification."""

    def __init__(
        self,
        reference: Callable[..., Any],
        *,
        group: str = "Own ops",
        cases: Cases,
        read: Reader = as_given,
        compare: Callable[[Case, Any], None] | None = None,
        batched: Sequence[str] = (),
        requests: Callable[[Case], Sequence[Case]] | None = None,
        sibling: Callable[[Case, np.random.Generator], Mapping[str, Any]] | None = None,
        independent: Sequence[str] = (),
        bounds: Callable[[Case], Any] | None = None,
        sufficient_facets: Sequence[str] = (),
        workloads: Sequence[Workload | Case] = (),
        picture: str | None = None,
        foresee: Callable[[Sequence[Mapping[str, Any]]], None] | None = None,
        inputs_clause: str | None = None,
        sample_rate: int = 16_000,
    ) -> None:
        """
        `compare` raises `Violation` for a result that no freedom of the op allows; without it
        the result must equal the reference's. `batched` names the arguments whose first axis is
        the request, or else `requests` splits a batch. `sibling` makes a valid case with the
        same shapes and new contents, and `independent` names the arguments that a case can take
        from its sibling, one after another, and stay valid. `bounds` gives, for exported cases,
        how far each element of a floating result may lie from the reference's. A backend
        that has one of `sufficient_facets` counts as offering the op. `workloads` are what
        `portproof bench` times; a named case does for one. `picture` names the way in which the
        report draws a counterexample, such as "spans".

        `foresee` is shown each batch of a sweep first, for a reference that is cheaper in bulk.
        `inputs_clause` names the clause that judges `--inputs`, by default the first made by
        `matches`, and `sample_rate` is the rate at which an audio file's samples are counted.
        """
        self.name: str = reference.__name__
        self.reference, self.group, self.cases, self.read = reference, group, cases, read
        self.batched, self.sibling, self.bounds = tuple(batched), sibling, bounds
        self.independent, self.workloads, self.picture = tuple(independent), workloads, picture
        self.sufficient_facets = tuple(sufficient_facets)
        self.exact = compare is None
        #: The largest right result, where conventions allow a far larger one than the reference's.
        self.largest: Callable[..., Any] | None = None
        self.compare = compare or (lambda case, answer: same(self.reference(**case), answer))
        self.requests = requests or (self._each_request if batched else None)
        self.foresee, self.sample_rate, self.subject = foresee, sample_rate, Subject()
        self.clauses: list[Clause] = []
        #: For an op that is not bundled: the file that offers it.
        self.file: str | None = None
        #: For the op of one model: the right count for any size and options, for symptoms to call.
        self.tokens: Callable[..., int | None] | None = None
        self._inputs_clause = inputs_clause
        caller = sys._getframe(1)
        self.made_at = caller.f_code.co_filename, caller.f_lineno
        if caller.f_code.co_name == "<module>":
            caller.f_globals.setdefault(MADE_HERE, []).append(self)

    @property
    def parameters(self) -> list[str]:
        return list(inspect.signature(self.reference).parameters)

    @property
    def required(self) -> list[str]:
        """The parameters that have no default."""
        parameters = inspect.signature(self.reference).parameters.values()
        return [parameter.name for parameter in parameters if parameter.default is parameter.empty]

    @property
    def inputs_clause(self) -> Clause | None:
        if self._inputs_clause:
            named = {clause.name: clause for clause in self.clauses}
            if self._inputs_clause not in named:
                raise unknown("inputs_clause", self._inputs_clause, named)
            return named[self._inputs_clause]
        comparing = [clause for clause in self.clauses if clause.compares]
        return min(comparing, key=lambda clause: clause.cases is not self.cases, default=None)

    @property
    def takes_arrays(self) -> bool:
        # It is asked as each op loads, so it makes as few cases as it can.
        if self.file is None and self.sibling is None:
            return False
        if hasattr(self.reference, "require_shapes"):
            return True
        cases = self.cases.each("quick") if self.file else self.cases.fixed("quick")
        return any(True for case in cases for _ in arrays_in(case))

    @property
    def specification(self) -> str:
        return inspect.getdoc(self.reference) or ""

    def clause(self, id: str) -> Clause:
        clauses = {clause.id: clause for clause in self.clauses}
        if id not in clauses:
            raise unknown("clause", id, clauses)
        return clauses[id]

    def about(self, subject: Subject) -> Op:
        """The same op, bound to a model."""
        bound = copy.copy(self)
        bound.subject = subject
        return bound

    def take(self, case: Case, requests: Sequence[int]) -> Case:
        """The batch made of these requests of the case."""

        def pick(value: Any) -> Any:
            if isinstance(value, np.ndarray):
                return value[list(requests)]
            return [value[index] for index in requests]

        return case.but(**{name: pick(case[name]) for name in self.batched})

    def _each_request(self, case: Case) -> list[Case]:
        return [self.take(case, [index]) for index in range(len(case[self.batched[0]]))]

    def must(
        self, id: str, *, cases: Cases | None = None, facet: str = MAIN, read: Reader | None = None
    ) -> Callable[[C], C]:
        """Make the decorated function a clause, and its docstring the sentence."""
        return self._decorator(id, "must", cases, facet, read)

    def should(
        self, id: str, *, cases: Cases | None = None, facet: str = MAIN, read: Reader | None = None
    ) -> Callable[[C], C]:
        """As `must`, for a clause whose breach is a warning."""
        return self._decorator(id, "should", cases, facet, read)

    def matches(
        self, id: str, sentence: str, cases: Cases | None = None, level: Level = "must"
    ) -> None:
        """A clause that applies the op's comparison to each case."""
        self.add(replace(self._clause(id, level, sentence, self._matches, cases), compares=True))

    def sweep(
        self,
        id: str,
        sentence: str,
        sweeps: Callable[[Profile], Iterable[Sweep]],
        level: Level = "must",
        confirm: Check | None = None,
    ) -> None:
        """A clause that applies the op's comparison to every input of a dense sweep.

        With `confirm`, an input that the comparison rejects is put to that check, which decides.
        """
        clause = self._clause(id, level, sentence, confirm or self._matches, Cases())
        self.add(replace(clause, sweeps=sweeps, compares=confirm is None))

    def refuses(self, id: str, sentence: str, cases: Cases, level: Level = "must") -> None:
        """A clause that bad input raises, while the valid input next to it is answered."""
        self.add(replace(self._clause(id, level, sentence, _refuses, cases), refusal=True))

    def add(self, clause: Clause) -> None:
        if any(other.id == clause.id for other in self.clauses):
            raise ValueError(f"there are two clauses named {clause.id}")
        self.clauses.append(clause)

    def _matches(self, call: Call, case: Case) -> None:
        self.compare(case, call(**case))

    def _clause(
        self, id: str, level: Level, sentence: str, check: Check, cases: Cases | None
    ) -> Clause:
        if level not in get_args(Level):
            raise ValueError(f"the level of {self.name}.{id} is {level!r}, not 'must' or 'should'")
        if not sentence.strip():
            raise ValueError(f"the clause {self.name}.{id} has no sentence")
        sentence = " ".join(sentence.split())
        return Clause(f"{self.name}.{id}", level, sentence, check, cases or self.cases, self.read)

    def _decorator(
        self, id: str, level: Level, cases: Cases | None, facet: str, read: Reader | None
    ) -> Callable[[C], C]:
        if not isinstance(id, str):
            raise TypeError(f'the decorator needs the clause\'s id: @op.{level}("its-id")')

        def register(check: C) -> C:
            clause = self._clause(id, level, check.__doc__ or "", check, cases)
            reader = read or (self.read if facet == MAIN else as_given)
            self.add(replace(clause, facet=facet, read=reader))
            return check

        return register


def _refuses(call: Call, case: Case) -> None:
    if case.valid is None:
        raise ValueError(f"the bad case {case.name!r} has no valid case next to it")
    try:
        with as_must():
            call(**case.valid)
    except Violation as violation:
        raise violation.when("on the valid input next to the bad one") from None
    (result,) = call.in_turn([case])
    if isinstance(result, Refused):
        return
    if not isinstance(result, Violation):
        raise Violation("bad input was answered, not refused", actual=result)
    if result.kind == "wrong":
        result.message = "bad input was answered, not refused"
    raise result
