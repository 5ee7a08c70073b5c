"""What `merge_overlap` must do."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, require, same
from portproof.fixtures import merge_overlap as fixtures
from portproof.fixtures.case import Case
from portproof.reference.merge_overlap import merge_overlap


@dataclass(frozen=True)
class _Seam:
    """What may happen where two pieces meet."""

    #: How many tokens may be dropped from the start of the second piece.
    drops: Sequence[int] = (0,)
    #: For a misheard overlap: how many tokens on each side may be dropped, in any selection.
    loose: int = 0


def _seam(left: Sequence[int], right: Sequence[int]) -> _Seam:
    from_end = defaultdict(list)
    for index, token in enumerate(left):
        from_end[token].append(len(left) - index)
    agree = Counter(back + index for index, token in enumerate(right) for back in from_end[token])
    exact = [k for k, count in agree.items() if count == k]
    longest = max(exact, default=0)
    if any(count >= max(2, longest) for k, count in agree.items() if count != k):
        return _Seam(loose=max(k for k, count in agree.items() if count >= 2))
    return _Seam(exact if longest >= 2 else [0, *exact])


def _compare(case: Case, merged: list[int]) -> None:
    pieces = case["pieces"]
    seams = [_Seam(), *(_seam(*pair) for pair in pairwise(pieces)), _Seam()]
    # How much of the result the pieces so far can account for, by each allowed choice.
    reached = {0}
    for piece, (before, after) in zip(pieces, pairwise(seams), strict=True):
        starts, reached = reached, set()
        for index, token in enumerate(piece):
            reached |= starts if index in before.drops else set()
            kept = {at + 1 for at in reached if merged[at : at + 1] == [token]}
            optional = index < before.loose or len(piece) - index <= after.loose
            reached = kept | reached if optional else kept
        reached |= starts if len(piece) in before.drops else set()
    if len(merged) in reached:
        return
    if not any(seam.loose for seam in seams):
        same(merge_overlap(pieces), merged)
    raise Violation("a token outside the overlap is lost, or one is invented", actual=merged)


op = Op(
    merge_overlap,
    group="Chunk spans",
    cases=fixtures.EXACT,
    read=results.counts,
    compare=_compare,
    workloads=fixtures.WORKLOADS,
)

op.matches("exact-overlap-appears-once", "An exact, unambiguous overlap appears once.")
op.matches(
    "unrelated-pieces-are-concatenated",
    "Pieces that share no overlap are concatenated, even when a token occurs in both.",
    fixtures.UNRELATED,
)
op.matches(
    "matches-whole-tokens",
    "A token that only resembles another, or ends with it, is not taken for an overlap.",
    fixtures.LOOKALIKES,
)
op.matches(
    "nothing-is-lost",
    "When two chunks hear their overlap differently, nothing outside it is lost.",
    fixtures.MISHEARD,
)


@op.must("nothing-is-invented", cases=fixtures.MISHEARD)
def nothing_is_invented(call: Call, case: Case) -> None:
    """The result is the concatenation of the pieces, less some tokens."""
    heard = chain.from_iterable(case["pieces"])
    for index, token in enumerate(call(**case)):
        require(
            token in heard,
            "a token is invented or out of order",
            at=f"result[{index}]",
            actual=token,
        )
