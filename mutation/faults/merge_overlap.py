"""Faults in `merge_overlap`."""

from collections.abc import Callable
from itertools import groupby, pairwise, takewhile

import numpy as np

from mutation.faults._kinds import Fault, cached, given, giving, variants, via
from portproof.reference.merge_overlap import merge_overlap as right

_AGREE: dict[str, Callable[[list[int], list[int]], bool]] = {
    "compares-uint16": lambda a, b: [x % 2**16 for x in a] == [x % 2**16 for x in b],
    "compares-joined-digits": lambda a, b: "".join(map(str, a)) == "".join(map(str, b)),
    "compares-sorted": lambda a, b: sorted(a) == sorted(b),
    "compares-the-ends-only": lambda a, b: (a[0], a[-1]) == (b[0], b[-1]),
    "needs-three-tokens": lambda a, b: a == b and len(a) > 2,
    "one-warp-of-overlap": lambda a, b: a == b and len(a) <= 32,
    "overlap-of-128-at-most": lambda a, b: a == b and len(a) <= 128,
}


def _merge(flaw: str, pieces: list[list[int]]) -> list[int]:
    merged, agree = list(pieces[0]), _AGREE.get(flaw, list.__eq__)
    for left, piece in pairwise(pieces):
        if flaw == "looks-past-the-last-piece":
            left = merged
        most = min(len(left), len(piece)) - (flaw == "never-a-whole-piece")
        overlap = next((k for k in range(most, 1, -1) if agree(left[-k:], piece[:k])), 0)
        if flaw == "finds-the-tail-anywhere" and not overlap:
            found = (k + 2 for k in range(len(piece) - 1) if piece[k : k + 2] == left[-2:])
            overlap = next(found, 0)
        if flaw == "tries-one-start-only" and overlap:
            overlap *= left.index(piece[0]) == len(left) - overlap
        merged += piece[overlap:]
    return merged


def _extends_the_first_piece(pieces: list[list[int]]) -> list[int]:
    pieces[0][:] = right(pieces)
    return pieces[0]


FAULTS: dict[str, Fault] = {
    **variants(_merge, " ".join(_AGREE)),
    **variants(
        _merge,
        """looks-past-the-last-piece never-a-whole-piece finds-the-tail-anywhere
        tries-one-start-only""",
    ),
    "extends-the-first-piece": _extends_the_first_piece,
    "uint16-ids": giving(right, via(np.uint16)),
    "zero-is-padding": giving(right, lambda ids: [token for token in ids if token]),
    "collapses-repeats": giving(right, lambda ids: [token for token, _ in groupby(ids)]),
    "stops-at-an-empty-piece": given(right, pieces=lambda p: [p[0], *takewhile(len, p[1:])]),
    "one-warp-of-pieces": given(right, pieces=lambda pieces: pieces[:32]),
    "cached-by-lengths": cached(right, lambda c: tuple(map(len, c.pieces))),
}
