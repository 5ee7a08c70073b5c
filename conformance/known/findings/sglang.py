"""The regions and symptoms of the findings in `sglang.toml`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.known.findings.long_audio import (
    cuts_at_a_last_window as cuts_at_a_last_window,
)
from portproof.conformance.known.findings.long_audio import (
    quietest_but_for_the_last as quietest_but_for_the_last,
)
from portproof.conformance.known.findings.tokens import (
    float64_spoils_padding as float64_spoils_padding,
)
from portproof.conformance.known.findings.tokens import float64_tokens as float64_tokens
from portproof.reference.merge_multimodal import merge_multimodal as _merge
from portproof.reference.mrope_positions import mrope_positions as _positions


def may_find_no_token(
    draft_probs: NDArray[Any], target_probs: NDArray[Any], sample_draws: NDArray[Any]
) -> bool:
    """Whether some target row differs from its draft's and is nowhere above it, or a draw is so
    near 1 that a float32 running sum may never pass it."""
    targets = target_probs[:, :-1]
    no_weight = (targets <= draft_probs).all(axis=2) & (targets < draft_probs).any(axis=2)
    return bool(no_weight.any() or (sample_draws >= 1 - 2.0**-20).any())


def ends_in_the_last_token(actual: Any, expected: Any, vocabulary: int) -> bool:
    """Whether each request is right, but that its sampled token may be the vocabulary's last."""
    return np.array_equal(actual[1], expected[1]) and all(
        np.array_equal(ids[: n - 1], right[: n - 1])
        and ids[n - 1] in (right[n - 1], vocabulary - 1)
        for ids, right, n in zip(actual[0], *expected, strict=True)
    )


def overruns(
    actual: Any, token_types: NDArray[Any], image_grids: Sequence[Sequence[int]], merge_size: int
) -> bool:
    """Whether these are one prompt's positions, were each image's run as long as its grid."""
    types = token_types.copy()
    starts = np.flatnonzero(np.diff(types[0], prepend=0) > 0)
    for start, (rows, columns) in zip(starts, image_grids, strict=True):
        types[0, start : start + rows * columns // merge_size**2] = 1
    expected = _positions(types, image_grids, [], merge_size, "counted", [], 1)
    return all(np.array_equal(*pair) for pair in zip(actual, expected, strict=True))


def keeps_the_last_rows(
    actual: Any,
    text_embeds: NDArray[Any],
    token_types: NDArray[Any],
    items: Sequence[NDArray[Any]],
    kind: int,
) -> bool:
    """Whether the placeholders, all of this type, hold the last of the items' rows."""
    rows = np.concatenate(items)[-int((token_types == kind).sum()) :]
    return np.array_equal(actual, _merge(text_embeds, token_types, [rows], [kind]))
