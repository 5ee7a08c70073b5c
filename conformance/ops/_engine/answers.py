"""Compares one answer of an engine with the reference, within a bound derived for it."""

from __future__ import annotations

import contextlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface import Modality, chats
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.process.protocol.messages import Declined
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Skipped
from portproof.conformance.authoring.compare import Violation, require
from portproof.conformance.ops._engine import values
from portproof.conformance.ops._engine.checkpoint import Checkpoint, Unanswered
from portproof.conformance.ops._engine.conventions import by_any

#: The largest error in float32 is that of a rotary angle: 2^-24 of a position of up to 2^13.
FLOAT32 = 2.0**-11
#: Each narrow dtype's rounding, as a share of bfloat16's. A GPU's float32 matrix products and
#: convolutions are often TF32, which has float16's precision.
NARROW = {"bfloat16": 1.0, "float16": 1 / 8, "TF32": 1 / 8}
#: A logprob may be off by this many times the most that any of the reference's own moves.
MARGIN = 2
#: In grey levels, the root mean square by which two right readings of a file differ.
_HONEST_NOISE: dict[Modality, float] = {"image": 0.5, "video": 1.0}


class Answer(NamedTuple):
    #: Or the text of each token.
    ids: list[Any]
    #: None where the backend has none to give.
    logprobs: NDArray[np.float64] | None


def read_ids(given: Any) -> list[Any]:
    found = results.items(given, "a sequence of ids")
    return found if found and all(isinstance(id, str) for id in found) else results.counts(given)


def read_answers(given: Any) -> list[Answer]:
    def logprobs(given: Any) -> Any:
        return None if given is None else results.array(given).astype(np.float64)

    read = results.fields(ids=read_ids, logprobs=logprobs)
    return [Answer(*read(each)) for each in results.items(given, "an answer for each request")]


class Judge:
    """For one clause of one entry."""

    def __init__(self, checkpoint: Checkpoint, call: Call, dtype: str | None = None) -> None:
        self.checkpoint, self.call = checkpoint, call
        if "dtype" not in call.memo:
            declared = call.facet("dtype")
            call.memo["dtype"] = dtype or (declared() if declared else "float32")
        if call.memo["dtype"] not in ("float32", "bfloat16", "float16"):
            raise CannotCheck("its dtype must be float32, bfloat16 or float16")

    def ids(self, given: Sequence[Any], count: int) -> list[int]:
        require(len(given) == count, f"there are {len(given)} new ids, not {count}", actual=given)
        return self.checkpoint.token_ids(given) if isinstance(given[0], str) else list(given)

    def answer(self, messages: Messages, answer: Answer, new_tokens: int) -> None:
        """Each id must be the likeliest after those before it, and have the right logprob."""
        ids, logprobs = self.ids(answer.ids, new_tokens), answer.logprobs
        if logprobs is not None and logprobs.shape != (new_tokens,):
            raise Violation("there is not one logprob for each id", actual=logprobs)

        def check(reading: str, tight: bool) -> None:
            try:
                scores = self.checkpoint.scores(messages, reading, ids)
            except Unanswered:
                self.checkpoint.scores(messages, reading, ids[:0] or [0])
                raise Violation("it gives an id that the model cannot", actual=ids) from None
            error = np.abs((scores.own if logprobs is None else logprobs) - scores.own)
            # Two tokens may swap places if each is off by the bound.
            shortfall = (scores.best - scores.own) / 2
            worst = np.nan_to_num(np.maximum(error, shortfall), nan=np.inf)
            bound = FLOAT32 if tight else self.bound(messages, reading, ids, worst.max())
            if worst.max() <= bound:
                return self.note(worst.max(), bound)
            at = int((worst > bound).argmax())
            if shortfall[at] > bound:
                words = f"new token {at} is not the likeliest, by {2 * shortfall[at]:.2g}"
                expected, actual = scores.best_ids[at], ids[at]
                raise Violation(words, at=f"ids[{at}]", expected=expected, actual=actual)
            assert logprobs is not None
            raise off("new token", at, scores.own, logprobs, bound)

        self.by_any(messages, check)

    def prompt(self, messages: Messages, logprobs: NDArray[np.float64]) -> None:
        """A placeholder's own logprob means nothing, and stacks fill it in as they like."""

        def check(reading: str, tight: bool) -> None:
            own = self.checkpoint.scores(messages, reading, None).own
            if logprobs.shape != own.shape:
                raise Violation(f"there are {logprobs.size} prompt logprobs, not {own.size}")
            ids = self.checkpoint.ids(messages, reading)[1:]
            given = np.where(np.isin(ids, self.checkpoint.placeholder_ids), own, logprobs)
            error = np.nan_to_num(np.abs(given - own), nan=np.inf)
            bound = FLOAT32 if tight else self.bound(messages, reading, None, error.max())
            if error.max() > bound:
                raise off("prompt token", int((error > bound).argmax()), own, given, bound, first=1)
            self.note(error.max(), bound)

        self.by_any(messages, check)

    def by_any(self, messages: Messages, check: Any) -> None:
        """Deriving a bound takes further passes, which an answer as near as `FLOAT32` is spared."""
        readings = self.checkpoint.readings(messages)
        try:
            by_any(self.call, readings, lambda reading: check(reading, True))
        except Violation:
            by_any(self.call, readings, lambda reading: check(reading, False))

    def bound(
        self, messages: Messages, reading: str, ids: Sequence[int] | None, wanted: float = np.inf
    ) -> float:
        """How far a right logprob can be off. TF32 is allowed for only if `wanted` needs it."""
        dtype, bound = self.call.memo["dtype"], FLOAT32
        if noise := self._noise(messages):
            bound += MARGIN * self.checkpoint.movement(messages, reading, ids, noise=noise)
        if dtype == "float32" and "gpu" in self.call.places and wanted > bound:
            dtype = "TF32"
        if dtype in NARROW:
            moved = self.checkpoint.movement(messages, reading, ids, "bfloat16")
            bound += MARGIN * NARROW[dtype] * moved
            if dtype != "TF32" or wanted <= bound:
                self.call.notes["dtype"] = f"judged by the bound for {dtype}"
        return bound

    def note(self, difference: float, bound: float) -> None:
        """A row says so if it passes only by a bound that is wider than float32's."""
        if difference > self.call.memo.get("largest", FLOAT32):
            self.call.memo["largest"] = difference
            words = (
                f"its logprobs are off by at most {difference:.1g}, where {bound:.1g} is allowed"
            )
            self.call.notes["largest"] = words

    def _noise(self, messages: Messages) -> dict[Modality, float]:
        """How far the backend's values lie from the reference's, or may if it does not show them.
        Values that are wrong earn nothing."""
        found: dict[Modality, float] = {}
        for part in chats.parts(messages):
            kind, size = part["type"], 0.0
            if own := self.call.other(values.values_op(self.checkpoint, kind)):
                if (key := f"noise in {part['path']}") not in self.call.memo:
                    self.call.memo[key] = 0.0
                    with contextlib.suppress(Violation, Declined, Skipped):
                        self.call.memo[key] = values.compare(self.checkpoint, own, part)
                size = self.call.memo[key]
            elif kind in _HONEST_NOISE:
                size = _HONEST_NOISE[kind] * self.checkpoint.level(kind)
            if size > found.get(kind, 0):
                found[kind] = size
        return found


def off(what: str, at: int, expected: Any, actual: Any, bound: float, first: int = 0) -> Violation:
    largest = np.abs(actual - expected).max()
    words = f"logprobs are off from {what} {at + first}, by up to {largest:.2g}"
    violation = Violation(
        f"{words} where {bound:.1g} is allowed",
        at=f"logprobs[{at}]",
        expected=round(float(expected[at]), 6),
        actual=round(float(actual[at]), 6),
    )
    violation.whole = (expected, actual)
    return violation
