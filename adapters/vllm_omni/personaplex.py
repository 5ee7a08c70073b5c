"""The input embeddings of PersonaPlex, a Moshi model, in vLLM-Omni."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function, Prepared, resolve
from portproof.adapters.helpers.supplies import blocks_graphs
from portproof.adapters.vllm_omni import BACKEND

_FOLDER = "vllm_omni.model_executor.models.personaplex"
_EMBEDDINGS = f"{_FOLDER}.personaplex_embeddings:PersonaPlexInputEmbeddings"
_CONFIG = f"{_FOLDER}.configuration_personaplex:PersonaPlexConfig"


def _holding(embeddings: Any, text_table: Any, audio_tables: Any) -> Any:
    """Upstream's module, with these tensors for its tables."""
    import torch

    codebooks, rows, hidden = audio_tables.shape
    config = resolve(_CONFIG)(
        temporal_config={},
        depformer_config={},
        mimi_config={},
        text_embedding_rows=len(text_table),
        audio_vocab_size=rows - 1,
        num_audio_codebooks=codebooks,
    )
    config.temporal_config.hidden_size = hidden
    with torch.device("meta"):
        module = embeddings(config)
    tables = {f"audio_emb.{n}.weight": table for n, table in enumerate(audio_tables)}
    module.load_state_dict({"text_emb.weight": text_table, **tables}, assign=True)
    return module.requires_grad_(False)


@BACKEND.entry("embed_codes", "default", _EMBEDDINGS, arrays="torch")
def _embed_codes(embeddings: Any, device: str) -> Prepared:
    resolve(_CONFIG)

    def prepare(text_table: Any, audio_tables: Any) -> Function:
        module = _holding(embeddings, text_table, audio_tables)
        return lambda codes: module(codes)

    return Prepared(prepare)


@BACKEND.entry(
    "load_code_tables",
    "default",
    f"{_EMBEDDINGS}.load_weights",
    timed=False,
    arrays="torch",
    supplies=blocks_graphs("the adapter builds a module in each call"),
)
def _load_code_tables(load_weights: Any, device: str) -> Function:
    import torch

    embeddings, _ = resolve(_EMBEDDINGS), resolve(_CONFIG)

    def load_code_tables(checkpoint: Mapping[str, Any], text_table: Any, audio_tables: Any) -> Any:
        module = _holding(embeddings, text_table.clone(), audio_tables.clone())
        loaded = load_weights(module, checkpoint)
        audio = torch.stack([table.weight for table in module.audio_emb])
        # Upstream lists the tables by the model's names for them, and the op by the checkpoint's.
        return module.text_emb.weight, audio, [name.removeprefix("audio_") for name in loaded]

    return load_code_tables
