"""Reading a model's tables from its checkpoint."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any


def load_code_tables(
    xp: Any, checkpoint: Mapping[str, Any], text_table: Any, audio_tables: Any
) -> tuple[Any, Any, list[str]]:
    text, audio = xp.empty_like(text_table), xp.empty_like(audio_tables)
    targets = {"text_emb.weight": text} | {f"emb.{n}.weight": audio[n] for n in range(len(audio))}
    for name, target in targets.items():
        if checkpoint[name].shape != target.shape:
            raise ValueError(f"{name} has the wrong shape")
        target[...] = checkpoint[name]
    return text, audio, list(targets)
