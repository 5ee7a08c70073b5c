"""Joining the transcripts of chunks that overlap."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise


def merge_overlap(pieces: Sequence[Sequence[int]]) -> list[int]:
    """Join the token ids of overlapping chunks into one sequence.

    `pieces` holds a list of ids for each chunk, in order. There is at least one, and any may be
    empty. Ids are not negative, and none is a special token. Two ids are the same token only if
    they are equal. No stretch of speech lies in more than two chunks.

    No single answer is right. The reference drops from each piece the longest start, of two tokens
    or more, with which the piece before it ends. Any other method will do if it keeps these rules.
    Lay a piece's first k tokens under the last k of the piece before, and count those that agree:

    1. An overlap is *exact* when all k agree. One of two tokens or more appears once in the
       result, unless some inexact k has as many that agree. Of several, any may be taken.
    2. When no k has two that agree, the pieces are concatenated. A single token that ends one
       piece and starts the next may appear once or twice.
    3. Otherwise the chunks heard the overlap differently. Tokens may be dropped within the largest
       k at which two agree, and none outside it.
    4. Nothing is invented or reordered: the result is the concatenation, less some tokens.
    """
    merged = list(pieces[0])
    for left, right in pairwise(pieces):
        sizes = range(2, min(len(left), len(right)) + 1)
        overlap = max((k for k in sizes if list(left[-k:]) == list(right[:k])), default=0)
        merged += right[overlap:]
    return merged
