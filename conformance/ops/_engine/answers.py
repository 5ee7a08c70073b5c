"""Compares one answer of an engine with the reference, within a bound derived for it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface import Modality, chats
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.process.protocol.messages import Declined
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Skipped
from portproof.conformance.authoring.compare import Violation, require
from portproof.conformance.ops._engine import decoding, values
from portproof.conformance.ops._engine.checkpoint import Checkpoint, Noise, Shown, Unanswered
from portproof.conformance.ops._engine.conventions import by_any

#: The largest error in float32 is that of a rotary angle: 2^-24 of a position of up to 2^13.
FLOAT32 = 2.0**-11
#: A model whose attention is unscaled, as Gemma 4's is, amplifies float32's rounding past that. Its
#: own error, against float64, is allowed for too, but never up to the size of a fault.
_MOST_IN_FLOAT32 = 4 * FLOAT32
#: Each narrow dtype's rounding, as a share of bfloat16's. A GPU's float32 matrix products and
#: convolutions are often TF32, which has float16's precision.
NARROW = {"bfloat16": 1.0, "float16": 1 / 8, "TF32": 1 / 8}
#: A logprob may be off by this many times the most that any of the reference's own moves.
MARGIN = 2
#: A backend that is less repeatable than this cannot be told from one with a fault.
_MOST_VARIATION = 0.1
#: In grey levels, the spread and the mean of the difference between two right stacks' pixels.
_ROUNDING = (0.5, 0.1)


class Asked(NamedTuple):
    """A request as it is put to the reference."""

    messages: Messages
    reading: str
    #: None when only the bound for float32 applies.
    noise: Noise | None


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
        if call.memo["dtype"] not in ("float32", *NARROW):
            raise CannotCheck("its dtype must be float32, TF32, bfloat16 or float16")

    def ids(self, given: Sequence[Any], count: int) -> list[int]:
        require(len(given) == count, f"there are {len(given)} new ids, not {count}", actual=given)
        return self.checkpoint.token_ids(given) if isinstance(given[0], str) else list(given)

    def answer(self, messages: Messages, answer: Answer, new_tokens: int) -> None:
        """Each id must be the likeliest after those before it, and have the right logprob."""
        ids, logprobs = self.ids(answer.ids, new_tokens), answer.logprobs
        if logprobs is not None and logprobs.shape != (new_tokens,):
            raise Violation("there is not one logprob for each id", actual=logprobs)

        def check(asked: Asked) -> None:
            try:
                scores = self.checkpoint.scores(asked.messages, asked.reading, ids)
            except Unanswered:
                self.checkpoint.scores(asked.messages, asked.reading, [0])
                raise Violation("it gives an id that the model cannot", actual=ids) from None
            error = np.abs((scores.own if logprobs is None else logprobs) - scores.own)
            # Two tokens may swap places if each is off by the bound.
            shortfall = (scores.best - scores.own) / 2
            worst = np.nan_to_num(np.maximum(error, shortfall), nan=np.inf)
            bound = self.bound(asked, ids, worst.max())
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

        def check(asked: Asked) -> None:
            own = self.checkpoint.scores(asked.messages, asked.reading, None).own
            if logprobs.shape != own.shape:
                raise Violation(f"there are {logprobs.size} prompt logprobs, not {own.size}")
            ids = self.checkpoint.ids(messages, asked.reading)[1:]
            given = np.where(np.isin(ids, self.checkpoint.placeholder_ids), own, logprobs)
            error = np.nan_to_num(np.abs(given - own), nan=np.inf)
            bound = self.bound(asked, None, error.max())
            if error.max() > bound:
                raise off("prompt token", int((error > bound).argmax()), own, given, bound, first=1)
            self.note(error.max(), bound)

        self.by_any(messages, check)

    def by_any(self, messages: Messages, check: Callable[[Asked], None]) -> None:
        """Deriving a bound takes further passes, which an answer as near as `FLOAT32` is spared."""
        readings = self.checkpoint.readings(messages)
        with contextlib.suppress(Violation):
            return by_any(
                self.call, readings, lambda reading: check(Asked(messages, reading, None))
            )
        try:
            return by_any(self.call, readings, lambda r: check(self._leniently(messages, r)))
        except Violation:
            has_video = "video" in chats.kinds(messages)
            if has_video and not self.call.other(values.values_op(self.checkpoint, "video")):
                exact = chats.with_parts(messages, lambda part: {**part, decoding.EXACT: True})
                with contextlib.suppress(Violation):
                    by_any(self.call, readings, lambda r: check(self._leniently(exact, r)))
                    self.call.notes[decoding.EXACT] = decoding.EXACT
                    return None
            raise

    def bound(self, asked: Asked, ids: Sequence[int] | None, wanted: float) -> float:
        """How far a right logprob can be off. TF32 is allowed for only if `wanted` needs it."""
        messages, reading, noise = asked
        dtype, bound = self.call.memo["dtype"], FLOAT32
        if noise is None:
            return bound
        bound += MARGIN * self._variation()
        if noise:
            bound += MARGIN * self.checkpoint.movement(messages, reading, ids, noise=noise)
        if dtype == "float32" and bound < wanted <= _MOST_IN_FLOAT32:
            with contextlib.suppress(CannotCheck):  # A model that fails in float64 earns nothing.
                bound += MARGIN * self.checkpoint.movement(messages, reading, ids, "float64")
        if dtype == "float32" and "gpu" in self.call.places and wanted > bound:
            dtype = "TF32"
        if dtype in NARROW:
            moved = self.checkpoint.movement(messages, reading, ids, "bfloat16")
            bound += MARGIN * NARROW[dtype] * moved
            if dtype != "TF32" or wanted <= bound:
                self.call.notes["dtype"] = f"is judged by the bound for {dtype}"
        return bound

    def _variation(self) -> float:
        """How far the backend's own repeats of one request lie apart, if it measures that."""
        if "variation" not in self.call.memo:
            measure = self.call.facet("noise")
            self.call.memo["variation"] = float(measure()) if measure else 0.0
        if not (found := float(self.call.memo["variation"])) <= _MOST_VARIATION:
            raise CannotCheck(
                f"its logprobs vary by {found:.2g} between repeats, which hides faults"
            )
        return found

    def note(self, difference: float, bound: float) -> None:
        """A row says so if it passes only by a bound that is wider than float32's."""
        if difference > self.call.memo.get("largest", FLOAT32):
            self.call.memo["largest"] = difference
            words = (
                f"its logprobs are off by at most {difference:.1g}, where {bound:.1g} is allowed"
            )
            self.call.notes["largest"] = words

    def _leniently(self, messages: Messages, reading: str) -> Asked:
        """Values that the backend shows, and that are right but for rounding, take the place of
        the reference's. Those that it does not show may have any right stack's rounding."""
        shown: dict[str, Shown] = {}
        noise: dict[Modality, tuple[float, float]] = {}
        for part in chats.parts(messages):
            try:
                found = self._shown(part)
            except (Declined, Skipped):
                noise |= self._rounding(part)
            except Violation:  # Wrong values earn nothing.
                return Asked(messages, reading, {})
            else:
                shown |= {part["path"]: found} if found.reading in ("", reading) else {}
        if all(np.array_equal(one.expected, one.actual) for one in shown.values()):
            return Asked(messages, reading, noise)
        adopted = self.checkpoint.adopting(messages, shown)
        try:
            self.checkpoint.ids(adopted, reading)
        except Unanswered:  # They cannot be told apart among the request's values.
            for part in chats.parts(messages):
                noise |= self._rounding(part)
            return Asked(messages, reading, noise)
        return Asked(adopted, reading, noise)

    def _shown(self, part: Part) -> Shown:
        own = self.call.other(values.values_op(self.checkpoint, part["type"]))
        if own is None:
            raise Skipped
        if part["path"] not in self.call.memo:
            self.call.memo[part["path"]] = values.compare(self.checkpoint, own, part)
        found: Shown = self.call.memo[part["path"]]
        return found

    def _rounding(self, part: Part) -> Noise:
        """Clips are at the model's rate, and a PNG that is not resized has one right reading."""
        kind = part["type"]
        is_lossless = part["path"].endswith(".png")
        if kind == "audio" or (is_lossless and not self.checkpoint.resizes(part)):
            return {}
        spread, mean = _ROUNDING
        return {kind: (spread * self.checkpoint.level(kind), mean * self.checkpoint.level(kind))}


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
