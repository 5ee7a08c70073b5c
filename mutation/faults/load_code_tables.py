"""Faults in `load_code_tables`."""

import re
from typing import Any

import numpy as np

from mutation.faults._kinds import (
    BFLOAT16,
    Array,
    Fault,
    flushed,
    giving,
    overwriting,
    truncated,
    variants,
    via,
)
from portproof.reference.load_code_tables import load_code_tables as right


def _names(flaw: str, checkpoint: dict[str, Array], count: int) -> list[str]:
    names = ["text_emb.weight", *(f"emb.{n}.weight" for n in range(count))]
    if flaw == "names-sorted-as-text":
        names[1:] = sorted(names[1:])
    if flaw == "checkpoint-order" and set(names) <= set(checkpoint):
        names[1:] = [name for name in checkpoint if name in names[1:]]
    if flaw == "last-name-with-the-suffix":
        names = [[n, *(key for key in checkpoint if key.endswith(n))][-1] for n in names]
    if flaw == "trips-on-more-codebooks" and f"emb.{count}.weight" in checkpoint:
        raise IndexError(count)
    if flaw == "one-digit-only":
        names = [name for name in names if not re.search(r"\d\d", name)]
    return names


def _fit(flaw: str, weight: Array, table: Array) -> Array:
    if flaw == "broadcasts":
        weight = np.broadcast_to(weight, table.shape)
    if flaw == "checks-the-size-only":
        weight = weight.reshape(table.shape)
    if flaw == "cuts-a-longer-table":
        weight = weight[: len(table)]
    if weight.shape != table.shape:
        raise ValueError("wrong shape")
    if flaw == "copies-bits-of-equal-width" and weight.itemsize == table.itemsize:
        return weight.view(table.dtype)
    weight = weight.astype(np.float32)
    if flaw == "ties-away-from-zero" and table.dtype == BFLOAT16:
        return truncated((weight.view(np.uint32) + 0x8000).view(np.float32), BFLOAT16)
    if flaw == "through-float16" and table.itemsize == 2:
        weight = via(np.float16)(weight)
    return truncated(weight, table.dtype) if flaw == "truncates" else weight.astype(table.dtype)


def _load(flaw: str, checkpoint: dict[str, Array], text_table: Array, audio_tables: Array) -> Any:
    text, audio = text_table.copy(), audio_tables.copy()
    names = _names(flaw, checkpoint, len(audio))
    for name, table in zip(names, [text, *audio], strict=False):
        if name in checkpoint or flaw != "reports-a-missing-table-as-loaded":
            table[...] = _fit(flaw, checkpoint[name], table)
    return text, audio, list(checkpoint) if flaw == "reports-every-name" else names


FAULTS: dict[str, Fault] = {
    **variants(
        _load,
        """names-sorted-as-text checkpoint-order last-name-with-the-suffix trips-on-more-codebooks
        one-digit-only broadcasts checks-the-size-only cuts-a-longer-table
        copies-bits-of-equal-width ties-away-from-zero through-float16 truncates
        reports-a-missing-table-as-loaded reports-every-name""",
    ),
    "flushes-subnormals": giving(right, flushed, part=1),
    "loads-in-place": overwriting(right, "audio_tables", lambda _, result: result[1]),
}
