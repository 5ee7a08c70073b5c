"""What `merge_by_time` must do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.compare import Violation, require
from portproof.fixtures import merge_by_time as fixtures
from portproof.fixtures.case import Case
from portproof.reference.merge_by_time import merge_by_time


class _Token(NamedTuple):
    id: int
    begin: int
    end: int

    @property
    def middle(self) -> float:
        return (self.begin + self.end) / 2

    def twins(self, other: _Token) -> bool:
        return self.begin < other.middle < self.end and other.begin < self.middle < other.end


def _tokens(ids: Any, times: Any) -> list[_Token]:
    return [_Token(token, *pair) for token, pair in zip(ids, times, strict=True)]


def _moments(pieces: list[list[_Token]]) -> Iterator[set[_Token]]:
    """Each set of tokens of which exactly one must be kept."""
    for before, piece, after in zip([[], *pieces], pieces, [*pieces[1:], []], strict=False):
        for token in piece:
            yield from ({token, other} for other in after if token.twins(other))
            others = filter(None, (before, after))
            if not any(other[0].begin <= token.middle <= other[-1].end for other in others):
                yield {token}


def _follow_the_rules(pieces: list[list[_Token]], merged: list[_Token]) -> None:
    offered, kept = Counter(chain.from_iterable(pieces)), Counter(merged)
    for token in kept - offered:
        problem = "comes twice" if token in offered else "is invented, or has another's times"
        raise Violation(f"a token {problem}", actual=tuple(token))
    for moment in _moments(pieces):
        count, shown = sum(kept[token] for token in moment), sorted(map(tuple, moment))
        require(count > 0, "a token is lost", expected=shown)
        # A piece may hold equal tokens of no length.
        require(count == 1 or shown[0][1] == shown[0][2], "twins are both kept", actual=shown)
    for piece in pieces:
        rest, own = iter(piece), {t for t, count in Counter(piece).items() if offered[t] == count}
        for token in (token for token in merged if token in own):
            require(token in rest, "a piece's tokens change places", actual=tuple(token))
    for index, (one, next_one) in enumerate(pairwise(merged), 1):
        at = f"times[{index}]"
        require(one.middle <= next_one.middle, "time goes backwards", at=at, actual=next_one[1:])


def _compare(case: Case, found: Any) -> None:
    ids, times = found
    require(len(ids) == len(times), f"there are {len(times)} times for {len(ids)} ids")
    try:
        _follow_the_rules(list(map(_tokens, case["pieces"], case["times"])), _tokens(ids, times))
    except Violation as violation:
        violation.whole = (merge_by_time(**case), found)
        raise


op = Op(
    merge_by_time,
    group="Chunk spans",
    cases=fixtures.ALIKE,
    read=results.fields(ids=results.counts, times=results.spans),
    compare=_compare,
    workloads=fixtures.WORKLOADS,
    picture="words",
)

op.matches("overlap-appears-once", "What two chunks heard alike appears once, with its times.")
op.sweep(
    "every-overlap", "An overlap appears once, for every short overlap and piece.", fixtures.sweeps
)
op.matches(
    "later-twin-appears-once",
    "An overlap appears once when the second chunk's times are later.",
    fixtures.LATE,
)
op.matches(
    "earlier-twin-appears-once",
    "An overlap appears once when the second chunk's times are earlier.",
    fixtures.EARLY,
)
op.matches(
    "misheard-token-appears-once",
    "A token that two chunks heard differently appears once, and so do those around it.",
    fixtures.MISHEARD,
)
op.matches(
    "times-alone-make-twins",
    "A moment appears once even when fewer than two ids of the overlap agree.",
    fixtures.BY_TIME_ALONE,
)
op.matches(
    "missed-token-shifts-nothing",
    "When one chunk misses a token or splits it, the others still appear once.",
    fixtures.MISSED,
)
op.matches("separate-pieces-are-kept", "Pieces that do not overlap are all kept.", fixtures.APART)
op.matches(
    "repeated-speech-is-kept",
    "The same words said at another time are not taken for an overlap.",
    fixtures.REPEATED,
)
