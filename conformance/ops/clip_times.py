"""What `clip_times` must do."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from itertools import product
from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, as_must, require
from portproof.fixtures import clip_times as fixtures
from portproof.fixtures.case import Case
from portproof.reference.clip_times import clip_times

Times = list[list[tuple[float, float]]]
#: Its place in the result, its chunk, its index there, and its times.
Word = tuple[str, int, int, tuple[float, float]]


def _read(answer: Any) -> Times:
    wanted = "a sequence of (start, end) pairs for each chunk"
    chunks = [results.array(words) for words in results.items(answer, wanted)]
    if any(words.size and (words.shape[1:] != (2,) or words.dtype == bool) for words in chunks):
        raise results.nonsense(answer, wanted)
    return [
        [(start, end) for start, end in w.astype(float).reshape(-1, 2).tolist()] for w in chunks
    ]


def _slack(seconds: float) -> float:
    """Rounding to hundredths, and a thousand float64 roundings on the way there."""
    return 0.005 + 2**-43 * max(abs(seconds), 1)


def _near(one: Sequence[float], other: Sequence[float]) -> bool:
    return all(abs(a - b) <= _slack(a) for a, b in zip(one, other, strict=True))


def _with_one_span(
    spans: Sequence[Sequence[int]], word: Sequence[float], rate: int
) -> Iterator[tuple[float, float]]:
    """The word put with each span that it covers: whole, and cut to that span."""
    start, end = (round(time * rate) for time in word)
    for begin, stop in spans:
        length = stop - begin
        if 0 <= start == end <= length or (start < length and end > 0):
            yield (begin + start) / rate, (begin + end) / rate
            yield (begin + max(start, 0)) / rate, (begin + min(end, length)) / rate
        start, end = start - length, end - length


def _words(case: Case, found: Times) -> Iterator[Word]:
    """Each word's place in the result, once it is known that none is missing."""
    counts, wanted = list(map(len, found)), list(map(len, case["times"]))
    require(counts == wanted, "chunks have other numbers of words", expected=wanted, actual=counts)
    for chunk, words in enumerate(found):
        for index, word in enumerate(words):
            yield f"result[{chunk}][{index}]", chunk, index, word


def _compare(case: Case, found: Times) -> None:
    expected = clip_times(**case)
    for at, chunk, index, word in _words(case, found):
        ours = expected[chunk][index]
        others = _with_one_span(
            case["chunks"][chunk], case["times"][chunk][index], case["sample_rate"]
        )
        if not _near(ours, word) and not any(_near(other, word) for other in others):
            violation = Violation("a word is at the wrong time", at=at, expected=ours, actual=word)
            violation.whole = (expected, found)
            raise violation


op = Op(
    clip_times,
    group="Chunk spans",
    cases=fixtures.INSIDE,
    read=_read,
    compare=_compare,
    workloads=fixtures.WORKLOADS,
    picture="times",
)

op.matches("matches-reference", "A word moves by its chunk's start and by the gaps before it.")
op.matches(
    "seams-part-words",
    "A word that ends on a seam ends before the gap, and one that starts there starts after it.",
    fixtures.ON_SEAMS,
)
op.matches(
    "seams-survive-rounding",
    "A word stays on its side of a seam whose time in seconds is not exact in floating point.",
    fixtures.INEXACT_SEAMS,
)
op.sweep(
    "every-seam",
    "Words stay on their own side of a seam at each of Whisper's timestamps.",
    fixtures.sweeps,
)
op.matches(
    "crosses-seams",
    "A word across a seam stretches over the gap, or goes with one of its spans.",
    fixtures.ACROSS,
)
op.matches(
    "empty-word-stays-whole",
    "A word of no length on a seam goes to one side of the gap.",
    fixtures.EMPTY_ON_SEAMS,
)
op.matches("exact-on-long-clips", "Times hold to 5 ms past 2^24 and 2^31 samples.", fixtures.LONG)


@op.must("keeps-order", cases=fixtures.AT_SEAMS)
def keeps_order(call: Call, case: Case) -> None:
    """Within a chunk, no word ends before it starts, or starts before the last has ended."""
    reached = 0.0
    for at, _, index, (start, end) in _words(case, call(**case)):
        for time, before in ((start, reached if index else 0.0), (end, start)):
            in_order = time >= before - 2 * _slack(before)
            require(in_order, "time goes backwards", at=at, expected=before, actual=time)
        reached = end


@op.should("no-time-in-a-gap", cases=fixtures.AT_SEAMS)
def no_time_in_a_gap(call: Call, case: Case) -> None:
    """Each start and end lies in audio that the chunk holds."""
    rate = case["sample_rate"]
    with as_must():
        words = list(_words(case, call(**case)))
    for at, chunk, _, word in words:
        for time in word:
            spans, slack = case["chunks"][chunk], _slack(time)
            heard = any(begin / rate - slack <= time <= end / rate + slack for begin, end in spans)
            require(heard, "a time lies in a gap", at=at, actual=word)


def _require_cut_or_passed_on(case: Case, words: Iterable[Word]) -> None:
    endless = [[*spans[:-1], (spans[-1][0], 2**53)] for spans in case["chunks"]]
    cut, passed_on = clip_times(**case), clip_times(**case.but(chunks=endless))
    for at, chunk, index, word in words:
        ours = cut[chunk][index]
        sane = any(
            _near(other, word)
            for other in product(*zip(ours, passed_on[chunk][index], strict=True))
        )
        require(
            sane and word[0] <= word[1],
            "a word is at the wrong time",
            at=at,
            expected=ours,
            actual=word,
        )


@op.should("no-time-past-the-end", cases=fixtures.LATE)
def no_time_past_the_end(call: Call, case: Case) -> None:
    """A time in the padding after a chunk becomes the chunk's end. To pass it on, as if the chunk
    went on, is a warning, and anything else is a failure."""
    expected = clip_times(**case)
    with as_must():
        words = list(_words(case, call(**case)))
        _require_cut_or_passed_on(case, words)
    for at, chunk, index, word in words:
        ours = expected[chunk][index]
        require(_near(ours, word), "a late time is not the end", at=at, expected=ours, actual=word)
