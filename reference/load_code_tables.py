"""Loading the embedding tables of a Moshi checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.reference.shapes import shaped


@shaped(text_table="Vt H", audio_tables="Q Va H")
def load_code_tables(
    checkpoint: Mapping[str, NDArray[Any]], text_table: NDArray[Any], audio_tables: NDArray[Any]
) -> tuple[NDArray[Any], NDArray[Any], list[str]]:
    """Fill the tables of `embed_codes` from a Moshi checkpoint, and say which were loaded.

    `text_table` `[Vt, H]` and `audio_tables` `[Q, Va, H]` are the model's tables before loading.
    They give the shapes and the dtype, and are left unchanged. `checkpoint` maps names to arrays,
    in any order: `text_emb.weight` is the text table, and `emb.N.weight` is audio table N, for N
    from 0 to Q − 1. The rest of the model's weights, such as `depformer_emb.0.weight`, are ignored.

    Returns `(text_table, audio_tables, loaded)`. Each array, in the checkpoint or the model, is
    float32, float16 or bfloat16, and values are rounded to the model's dtype: to the nearest, ties
    to even. `loaded` lists the checkpoint's names for the tables that were loaded, in any order.

    Refuses a table of the wrong shape, even one that would broadcast. Should refuse a checkpoint
    that lacks a table. A port that takes one must leave that table out of `loaded`.
    """
    shapes = {"text_emb.weight": text_table.shape}
    shapes |= {f"emb.{n}.weight": table.shape for n, table in enumerate(audio_tables)}
    for name, shape in shapes.items():
        if name not in checkpoint:
            raise KeyError(f"the checkpoint has no {name}")
        if checkpoint[name].shape != shape:
            raise ValueError(f"{name} has the shape {checkpoint[name].shape}, not {shape}")
    text, *audio = (checkpoint[n].astype(np.float32).astype(text_table.dtype) for n in shapes)
    return text, np.stack(audio), list(shapes)
