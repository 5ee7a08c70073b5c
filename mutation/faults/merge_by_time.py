"""Faults in `merge_by_time`.

After transformers#31778 (an overlap is found by its ids, not its times).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    giving,
    variants,
    via,
)
from portproof.reference.merge_by_time import merge_by_time as right

Token = tuple[int, int, int]


def _join(flaw: str, left: list[Token], right_: list[Token]) -> list[Token]:
    if flaw == "drops-a-repeated-id" and left and right_ and left[-1][0] == right_[0][0]:
        right_ = right_[1:]
    if not left or not right_ or left[-1][2] < right_[0][1] + (flaw != "touching-is-overlap"):
        return left + right_
    if right_[-1][2] < left[-1][2] and flaw != "inner-piece-cuts-the-outer":
        return left
    cut = right_[0][1] + left[-1][2]
    kept = [token for token in left if token[1] + token[2] < cut]
    reached = kept[-1][2] if kept else -1
    rules = {
        "cuts-both-at-the-middle": lambda t: t[1] + t[2] >= cut,
        "next-must-begin-after": lambda t: t[1] >= reached,
        "next-need-only-end-after": lambda t: t[2] > reached,
        "twins-need-one-id": lambda t: (
            t[1] + t[2] > 2 * reached or (t[0] != kept[-1][0] and t[2] > kept[-1][1])
        ),
        "only-one-id-crosses-the-middle": lambda t: (
            t[1] + t[2] > 2 * reached or (t[1] + t[2] > cut and t[0] != kept[-1][0])
        ),
        "twins-need-equal-times": lambda t: t[1:] > kept[-1][1:] if kept else True,
    }
    rule: Any = rules.get(flaw, lambda t: t[1] + t[2] > 2 * reached)
    return kept + list(filter(rule, right_))


def _merge(flaw: str, pieces: Any, times: Any) -> Any:
    merged: list[Token] = []
    for ids, spans in zip(pieces, times, strict=True):
        piece = [(token, begin, end) for token, (begin, end) in zip(ids, spans, strict=True)]
        if flaw == "stops-at-an-empty-piece" and not piece:
            break
        if flaw == "drops-tokens-of-no-length":
            piece = [token for token in piece if token[1] < token[2]]
        if flaw == "id-zero-is-padding":
            piece = [token for token in piece if token[0]]
        merged = merged + piece if flaw == "only-sorts" else _join(flaw, merged, piece)
    if flaw == "only-sorts":
        merged.sort(key=lambda token: token[1] + token[2])
    if flaw == "sorts-whole-tuples":
        merged.sort(key=lambda token: (token[1], token[2], token[0]))
    return [token[0] for token in merged], [token[1:] for token in merged]


FAULTS: dict[str, Fault] = {
    **variants(
        _merge,
        """drops-a-repeated-id touching-is-overlap inner-piece-cuts-the-outer
        cuts-both-at-the-middle next-must-begin-after next-need-only-end-after
        twins-need-one-id only-one-id-crosses-the-middle
        twins-need-equal-times stops-at-an-empty-piece
        drops-tokens-of-no-length id-zero-is-padding only-sorts sorts-whole-tuples""",
    ),
    "float32-times": giving(right, via(np.float32), 1),
    "int32-times": giving(right, via(np.int32), 1),
    "uint16-ids": giving(right, via(np.uint16), 0),
}
