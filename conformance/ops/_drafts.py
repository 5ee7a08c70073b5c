"""Comparing rows of tokens whose tails are unspecified, as the draft acceptance ops return them."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring import results
from portproof.conformance.authoring.compare import Violation, same, same_shape

read_tokens = results.fields(ids=results.ints, lengths=results.ints)


def counted(ids: NDArray[Any], lengths: NDArray[Any]) -> NDArray[Any]:
    """The ids, with −1 past each row's length."""
    return np.where(np.arange(ids.shape[1]) < lengths[:, None], ids, -1)


def same_tokens(ids: NDArray[Any], lengths: NDArray[Any], answer: Any) -> None:
    """Require the answer to have these lengths, and these ids up to them."""
    same_shape(ids.shape, answer.ids.shape, "ids")
    same(lengths, answer.lengths, "lengths")
    same(counted(ids, lengths), counted(answer.ids, lengths), "ids")


def require_lengths(lengths: NDArray[Any], drafted: NDArray[Any]) -> None:
    """Require one token more than some part of each draft."""
    same_shape(drafted.shape, lengths.shape, "lengths")
    for request in np.flatnonzero((lengths < 1) | (lengths > drafted + 1)):
        raise Violation(
            "a length is out of range",
            at=f"lengths[{request}]",
            expected=f"1 to {drafted[request] + 1}",
            actual=lengths[request],
        )


def emitted(answer: Any, requests: int) -> list[list[int]]:
    """Each request's tokens."""
    same_shape((requests,), answer.lengths.shape, "lengths")
    if answer.ids.ndim != 2 or len(answer.ids) != requests:
        raise Violation("ids has the wrong shape", actual=list(answer.ids.shape))
    rows = zip(answer.ids.tolist(), answer.lengths.tolist(), strict=True)
    return [row[: max(length, 0)] for row, length in rows]
