"""Code that calls the module's `load_weights` itself is left with a random table. vLLM's default
loader checks the names that it returns, and refuses such a checkpoint for a model that is not
quantized.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from portproof.conformance.known import Known
from portproof.conformance.known.causes.embeddings import equal
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "personaplex-skips-a-missing-table",
    "PersonaPlex's embedding module skips a table that the checkpoint lacks",
    "vllm-omni",
    grade="unreachable",
    model="Moshi and PersonaPlex",
    model_types=["personaplex"],
)


def loads_the_rest(
    actual: Any, checkpoint: Mapping[str, Any], text_table: Any, audio_tables: Any
) -> bool:
    """Whether the tables that the checkpoint has are loaded and listed, and the others are left."""
    names = ["text_emb.weight", *(f"emb.{n}.weight" for n in range(len(audio_tables)))]
    before, after = [text_table, *audio_tables], [actual.text_table, *actual.audio_tables]
    tables = [
        checkpoint.get(n, old).astype(old.dtype) for n, old in zip(names, before, strict=True)
    ]
    listed = sorted(actual.loaded) == sorted(name for name in names if name in checkpoint)
    return listed and len(after) == len(tables) and all(map(equal, after, tables))


KNOWN = [
    Known(
        "load_code_tables.refuses-a-missing-table",
        case="no emb.1.weight",
        region=lambda checkpoint, audio_tables: (
            sum(name[:4] in ("emb.", "text") and "emb" in name for name in checkpoint)
            <= len(audio_tables)
        ),
        kind="wrong",
        symptom=loads_the_rest,
    ),
]
