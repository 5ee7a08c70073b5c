"""The clauses of `image_tokens`, `video_tokens` and `audio_tokens`, made anew for each model.

These ops have no golden reference. The right count is the one that the Hugging Face processor
writes, which a `Standard` asks for.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from portproof.adapters.backend import MAIN
from portproof.adapters.huggingface import AXES, Modality
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Clause, Op, Refused, Skipped
from portproof.conformance.authoring.compare import Violation, same
from portproof.fixtures import model_inputs
from portproof.fixtures.case import Case, Cases, Profile, Sweep, case
from portproof.fixtures.model_inputs import Inputs, Size

GROUP = "Any model's tokens"
#: The dense sweep's name for pictures, and for clips.
DENSE = ("every-size", "every-length")
Options = Mapping[str, Any]
#: What a backend may raise to refuse an input. Anything else of Python's own is an accident.
_ACCIDENTS = (
    *("IndexError", "KeyError", "ZeroDivisionError", "OverflowError", "TypeError"),
    *("AttributeError", "NameError", "UnboundLocalError", "AssertionError", "RuntimeError"),
    *("StopIteration", "RecursionError"),
)
_BORNE_OUT = 50
#: Lengths at which padding to a whole hop of 160 samples adds a token.
_TELLTALES = (16_001, 49_281)


@dataclass(frozen=True)
class Outcome:
    """What the Hugging Face processor made of one item."""

    #: None if it raised.
    tokens: int | None = None
    #: All the tokens that the item's marker became, those between the placeholders included.
    span: int | None = None
    #: Whether it refused the item on purpose.
    refused: bool = False
    #: The exception, in one line.
    raised: str = ""


class Standard:
    """The right counts for one modality of one model. This base has no model, and so no counts."""

    #: The settings that inputs are aimed by, and the options to try. With no model there is one
    #: option all the same, since a saved case's keys are compared with a clause's own cases.
    settings: Mapping[str, Any] = {}
    options: Sequence[Options] = ({"max_pixels": 501_760},)
    #: Where a backend may give the `padded` count: "in a batch", or "always".
    may_pad_hop: str | None = None

    def __init__(self, modality: Modality) -> None:
        self.modality, self.axes = modality, AXES[modality]
        self.inputs: Callable[[Profile], Inputs] = functools.cache(
            lambda profile: model_inputs.inputs(modality, self.settings, profile)
        )

    def size(self, arguments: Mapping[str, Any]) -> Size:
        return tuple(int(arguments[axis]) for axis in self.axes)

    def outcome(self, size: Size, options: Options, *, real: bool = False) -> Outcome:
        """Unless `real`, the processor does no arithmetic on the item's pixels."""
        return Outcome()

    def padded(self, size: Size) -> int | None:
        """The count of a clip padded to a whole hop, if the processor itself pads some so."""
        return None

    def together(self, sizes: Sequence[Size]) -> list[int] | None:
        """The counts of items that are processed in one batch."""
        return None

    def expect(self, size: Size) -> int | None:
        """A count to screen answers with. One that differs is then judged by `outcome`."""
        return self.outcome(size, {}).tokens

    def foresee(self, inputs: Sequence[Mapping[str, Any]]) -> None:
        """Ask about many inputs at once."""

    def dense(self, profile: Profile) -> list[Size]:
        return self.inputs(profile).dense

    def worst(self, profile: Profile, options: Options) -> list[Size]:
        """The inputs that a search finds to take the most tokens."""
        return self.inputs(profile).few

    def worth_confirming(self, size: Size, options: Options) -> bool:
        """Whether to try a disagreement again on real pixels."""
        return True


class Span(int):
    """A count of all the tokens that an item's marker became."""


def _read(answer: Any) -> int:
    if isinstance(answer, Span):
        return answer
    if isinstance(answer, Mapping) and answer.keys() == {"span"}:
        return Span(results.count(answer["span"]))
    return results.count(answer)


def _read_batch(answer: Any) -> int | list[int]:
    """A count for each item, or one for them all."""
    listed = isinstance(answer, (list, tuple)) or getattr(answer, "ndim", 0) > 0
    return list(map(_read, results.items(answer))) if listed else results.count(answer)


def token_op(template: Callable[..., int], standard: Standard) -> Op:
    """`template` gives the op its name, arguments and specification."""

    @functools.wraps(template)
    def reference(**arguments: int) -> int:
        if not (tokens := standard.expect(size := standard.size(arguments))):
            raise Skipped(standard.outcome(size, {}).raised)
        return tokens

    checks, fed = _Checks(standard), _Cases(standard)
    op = Op(
        reference,
        group=GROUP,
        cases=Cases(fed.fixed),
        read=_read,
        foresee=standard.foresee,
        inputs_clause="matches-processor",
        sample_rate=standard.settings.get("sampling_rate", 16_000),
    )
    op.tokens = lambda *size, **options: standard.outcome(size, options).tokens

    def add(
        id: str, sentence: str, check: Any, cases: Any, facet: str = MAIN, read: Any = _read
    ) -> None:
        op.add(Clause(f"{op.name}.{id}", "must", sentence, check, Cases(cases), read, facet))

    add(
        "matches-processor",
        "The count is that of the Hugging Face processor.",
        checks.agrees,
        fed.fixed,
    )
    op.sweep(
        "every-edge",
        """The count is right on both sides of each size limit, and of each multiple of a patch,
        tile, hop or window.""",
        fed.edges,
        confirm=checks.agrees,
    )
    op.sweep(
        DENSE[standard.modality == "audio"],
        """The count is right for thousands of inputs. These are compared with the Hugging Face
        estimator, where it has one, and go to its processor only if they differ.""",
        fed.dense,
        confirm=checks.agrees_in_sweep,
    )
    add(
        "answers-or-refuses",
        "A tiny or thin input is answered or deliberately refused. An IndexError is no refusal.",
        checks.answers_or_refuses,
        fed.degenerate,
    )
    add(
        "follows-options",
        "The count is the processor's with each per-call option flipped, and each limit halved.",
        checks.agrees,
        fed.with_options,
        "options",
    )
    add(
        "ignores-batch-neighbours",
        "An item takes the same tokens beside others as alone.",
        checks.ignores_neighbours,
        fed.batches,
        "batch",
        _read_batch,
    )
    add(
        "within-maximum",
        "No input takes more tokens than the maximum that the backend declares.",
        checks.within_maximum,
        fed.worst,
        "maximum",
    )
    add(
        "within-maximum-with-options",
        "With an option changed, no input exceeds the maximum declared for that option.",
        checks.within_maximum,
        fed.worst_with_options,
        "options_maximum",
    )
    return op


class _Cases:
    def __init__(self, standard: Standard) -> None:
        self.standard = standard

    def fixed(self, profile: Profile) -> Iterator[Case]:
        inputs = self.standard.inputs(profile)
        for size, name in {**inputs.fixed, **inputs.degenerate}.items():
            yield self._case(name, size)

    def degenerate(self, profile: Profile) -> Iterator[Case]:
        inputs = self.standard.inputs(profile)
        thin = {size: name for size, name in inputs.fixed.items() if "strip" in name}
        for size, name in {**inputs.degenerate, **thin}.items():
            yield self._case(name, size)

    def edges(self, profile: Profile) -> list[Sweep]:
        return [self._sweep(self.standard.inputs(profile).edges)]

    def dense(self, profile: Profile) -> list[Sweep]:
        return [self._sweep(self.standard.dense(profile))]

    def with_options(self, profile: Profile) -> Iterator[Case]:
        inputs = self.standard.inputs(profile)
        for options in self.standard.options:
            for size in [*inputs.few, *inputs.fixed] if profile == "full" else inputs.few:
                yield self._case(
                    f"with {', '.join(options)}", self._fit(size, options), options=options
                )

    def batches(self, profile: Profile) -> Iterator[Case]:
        small, ordinary, large = map(list, self.standard.inputs(profile).few)
        yield case("beside a larger item", sizes=[small, ordinary])
        yield case("three, the largest first", sizes=[large, small, ordinary])

    def worst(self, profile: Profile) -> Iterator[Case]:
        for size in self.standard.inputs(profile).fixed:
            yield self._case("an ordinary input", size)
        for size in self.standard.worst(profile, {}):
            yield self._case("the most tokens that a search found", size)

    def worst_with_options(self, profile: Profile) -> Iterator[Case]:
        for options in self.standard.options:
            if options.get("do_resize", True):  # Without resizing there is no maximum.
                for size in self.standard.worst(profile, options):
                    yield self._case(f"with {', '.join(options)}", size, options=options)

    def _fit(self, size: Size, options: Options) -> Size:
        """An item that is not to be resized must come as a whole number of patches."""
        if options.get("do_resize", True):
            return size
        unit = model_inputs.unit_of(self.standard.settings)
        return (*size[:-2], *(side - side % unit for side in size[-2:]))

    def _case(self, name: str, size: Size, **more: Any) -> Case:
        more = {**dict(zip(self.standard.axes, size, strict=True)), **more}
        return case(name, **more)

    def _sweep(self, sizes: Sequence[Size]) -> Sweep:
        return Sweep(dict(zip(self.standard.axes, zip(*sizes, strict=True), strict=True)))


class _Checks:
    def __init__(self, standard: Standard) -> None:
        self.standard = standard

    def agrees_in_sweep(self, call: Call, case: Case) -> None:
        """Once the processor has borne its estimator out often enough, that alone tells how far a
        failure reaches. The sweep goes from small to large, so its first input was confirmed."""
        size = self.standard.size(case)
        expected, borne_out = self.standard.expect(size), call.memo.get("borne out", 0)
        if borne_out >= _BORNE_OUT:
            return self._same(call, size, Outcome(expected, expected), lambda: call(**case))
        alike = expected == self.standard.outcome(size, {}).tokens
        call.memo["borne out"] = borne_out + 1 if alike else -math.inf
        return self.agrees(call, case)

    def agrees(self, call: Call, case: Case) -> None:
        size, options = self.standard.size(case), case.get("options", {})
        try:
            self._same(call, size, self.standard.outcome(size, options), lambda: call(**case))
        except Violation as violation:
            if violation.kind not in ("wrong", "raised") or not self.standard.worth_confirming(
                size, options
            ):
                raise
            again = call.facet("real") or call
            self._same(
                call, size, self.standard.outcome(size, options, real=True), lambda: again(**case)
            )

    def _same(self, call: Call, size: Size, outcome: Outcome, ask: Callable[[], Any]) -> None:
        if outcome.tokens is None:
            raise Skipped(outcome.raised)
        try:
            answer = _read(ask())
        except Violation as violation:
            if outcome.tokens == 0 and isinstance(violation, Refused):
                raise Skipped from None  # An item too small for one token may be refused.
            violation.whole = (outcome.tokens, None)
            raise
        right = outcome.span if isinstance(answer, Span) else outcome.tokens
        if answer != right and not (answer == self.standard.padded(size) and self._pads(call)):
            same(right, int(answer), "the count")

    def _pads(self, call: Call) -> bool:
        """Whether the backend pads a last partial hop as a rule, and not for one length alone."""
        if "pads" not in call.memo:
            own = call.facet(MAIN) if self.standard.may_pad_hop == "always" else None
            call.memo["pads"] = own is not None and all(
                _read(own(num_samples=n)) == self.standard.padded((n,)) for n in _TELLTALES
            )
        return bool(call.memo["pads"])

    def answers_or_refuses(self, call: Call, case: Case) -> None:
        if self.standard.outcome(self.standard.size(case), {}).refused:
            raise Skipped
        try:
            call(**case)
        except Refused as refusal:
            if refusal.message.partition(":")[0] in _ACCIDENTS:
                raise

    def ignores_neighbours(self, call: Call, case: Case) -> None:
        try:
            self._as_alone(call, case)
        except Violation as violation:
            if violation.kind != "wrong" or (real := call.facet("real")) is None:
                raise
            self._as_alone(real, case)

    def _as_alone(self, call: Call, case: Case) -> None:
        sizes = [tuple(size) for size in case["sizes"]]
        alone = [self.standard.outcome(size, {}) for size in sizes]
        together = self.standard.together(sizes)
        if together is None or any(outcome.tokens is None for outcome in alone):
            raise Skipped
        answer = _read_batch(call(**case))
        if not isinstance(answer, list):  # An encoder's rows fill the placeholders of the batch.
            same(sum(together), answer, "the count")
            return
        spans = any(isinstance(tokens, Span) for tokens in answer)
        right = [outcome.span if spans else outcome.tokens for outcome in alone]
        for at, (size, tokens) in enumerate(zip(sizes, answer, strict=False)):
            if tokens != right[at] and tokens == self.standard.padded(size):
                right[at] = tokens
        own = call.facet(MAIN)
        if answer != right and own is not None:
            arguments = (dict(zip(self.standard.axes, size, strict=True)) for size in sizes)
            if answer == [_read(own(**each)) for each in arguments]:
                raise Skipped  # It is as wrong alone, which is for another clause to say.
        same(right, list(map(int, answer)), "the counts")

    def within_maximum(self, call: Call, case: Case) -> None:
        size, options = self.standard.size(case), case.get("options", {})
        if (tokens := self.standard.outcome(size, options).tokens) is None:
            raise Skipped
        if (key := repr(options)) not in call.memo:
            call.memo[key] = call(options=options) if options else call()
        most = call.memo[key]
        if tokens > most and (context := call.facet("context")) and tokens > _read(context()):
            raise Skipped  # No prompt can hold the input, so the server refuses it anyway.
        if tokens > most and (own := call.facet("options" if options else MAIN)) is not None:
            try:  # A backend that refuses the input, or shortens it, stays within its maximum.
                tokens = min(tokens, _read(own(**case)))
            except Refused:
                raise Skipped from None
        if tokens > most and self.standard.worth_confirming(size, options):
            tokens = min(tokens, self.standard.outcome(size, options, real=True).tokens or 0)
        if tokens > most:
            message = f"the input takes {tokens:,} tokens, and the declared maximum is {most:,}"
            violation = Violation(message, expected=f"at least {tokens}", actual=most)
            violation.expected, violation.whole = f"at least {tokens}", (tokens, most)
            raise violation
