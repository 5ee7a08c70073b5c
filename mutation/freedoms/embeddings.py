"""Other right answers to the ops that build a model's input."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.embed_codes import terms
from portproof.reference.load_code_tables import load_code_tables
from portproof.reference.merge_multimodal import merge_multimodal

Array = NDArray[Any]


def _pairwise(rows: Array) -> Any:
    half = len(rows) // 2
    return _pairwise(rows[:half]) + _pairwise(rows[half:]) if half else rows[0]


def _largest_first(rows: Array) -> Any:
    """The order that rounds worst."""
    order = np.argsort(-np.abs(rows.astype(np.float32)), axis=0)
    return reduce(np.add, np.take_along_axis(rows, order, axis=0))


def _embed_codes(add: Callable[[Array], Array], **case: Array) -> Array:
    """Each zero comes out negative."""
    rows = terms(**case)
    total = add(rows).astype(rows.dtype)
    total[total == 0] = -0.0
    return total


def _load_code_tables(checkpoint: Mapping[str, Array], **tables: Array) -> tuple[Any, ...]:
    """Adopts the checkpoint's own text table where it can, and gives the names as a set."""
    text, audio, loaded = load_code_tables(checkpoint, **tables)
    stored = checkpoint["text_emb.weight"]
    return stored if stored.dtype == text.dtype else text, audio, set(loaded)


def _merge_multimodal(text_embeds: Array, token_types: Array, **media: Any) -> Array:
    """Refuses placeholders that have no item, and gives its own input back when it has none."""
    if set(np.unique(token_types).tolist()) - {0, *media["item_types"]}:
        raise LookupError("a placeholder has no item")
    return merge_multimodal(text_embeds, token_types, **media) if media["items"] else text_embeds


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "embed_codes__text_last": partial(_embed_codes, lambda x: reduce(np.add, np.roll(x, -1, 0))),
    "embed_codes__pairwise": partial(_embed_codes, _pairwise),
    "embed_codes__largest_first": partial(_embed_codes, _largest_first),
    "embed_codes__float32": partial(_embed_codes, lambda x: x[::-1].astype(np.float32).sum(0)),
    "load_code_tables__adopts_arrays": _load_code_tables,
    "merge_multimodal__refuses_unfilled_placeholders": _merge_multimodal,
}
