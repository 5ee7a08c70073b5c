"""Kyutai's own PyTorch code for Moshi."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from portproof.adapters.backend import Backend, Function, Pins, Prepared, resolve
from portproof.adapters.helpers.supplies import blocks_graphs, copies
from portproof.adapters.huggingface.offline import stay_offline

_MODEL = "moshi.models.lm:LMModel"
#: What importing its models takes. Its own pins would bring an older torch and an audio driver.
_NEEDS = ("torch==2.13.0", "numpy", "einops", "huggingface-hub", "safetensors", "sentencepiece")
_SAVES = "the adapter saves the checkpoint to a file, which upstream reads"
_THROUGH_A_FILE = {
    **copies(_SAVES),
    **blocks_graphs(_SAVES),
    "works-on-a-side-stream": _SAVES,
    "says-which-were-loaded": "upstream returns no names, so the adapter lists them",
}


def _start(device: str, source: str | None) -> None:
    stay_offline()
    os.environ["NO_TORCH_COMPILE"] = "1"


BACKEND = Backend(
    summary="Kyutai's Moshi",
    package="moshi",
    pins=lambda version: Pins(_NEEDS, without_deps=[f"moshi=={version or '0.2.13'}"]),
    records=("torch", "numpy"),
    start=_start,
)


def _sizes(text_table: Any, audio_tables: Any) -> dict[str, Any]:
    """The arguments of the smallest model that has tables like these."""
    codebooks, rows, hidden = audio_tables.shape
    return {
        "delays": [0] * (1 + codebooks),
        "n_q": codebooks,
        "card": rows - 1,
        "text_card": len(text_table) - 1,
        "dim": hidden,
        "depformer_dim": hidden,
        "num_heads": 1,
        "depformer_num_heads": 1,
        "num_layers": 0,
        "depformer_num_layers": 0,
        "hidden_scale": 1,
    }


@BACKEND.entry("embed_codes", "default", f"{_MODEL}.forward_text", arrays="torch")
def _embed_codes(forward_text: Any, device: str) -> Prepared:
    import torch

    def prepare(text_table: Any, audio_tables: Any) -> Function:
        # It is built narrow, since its own tables are replaced and no other layer is used.
        sizes = {**_sizes(text_table, audio_tables), "dim": 1, "text_card_out": 1}
        model = resolve(_MODEL)(**sizes, dep_q=0)
        tables = zip([model.text_emb, *model.emb], [text_table, *audio_tables], strict=True)
        for embedding, table in tables:
            embedding.weight = torch.nn.Parameter(table, requires_grad=False)
        # With the layers after it taken out, the method returns the sum.
        model.transformer.forward = lambda summed, **_: summed
        model.out_norm = model.text_linear = torch.nn.Identity()
        return lambda codes: forward_text(model, codes)[0]

    return Prepared(prepare)


@BACKEND.entry(
    "load_code_tables",
    "default",
    "moshi.models.loaders:get_moshi_lm",
    timed=False,
    arrays="torch",
    supplies=_THROUGH_A_FILE,
)
def _load_code_tables(load: Any, device: str) -> Function:
    import torch
    from safetensors.torch import save_file

    def load_code_tables(checkpoint: Mapping[str, Any], text_table: Any, audio_tables: Any) -> Any:
        sizes = {**_sizes(text_table, audio_tables), "dep_q": len(audio_tables)}
        # Upstream loads whole models only, so the file also gets zeros for all that is no table.
        weights = resolve(_MODEL)(**sizes, device="meta").state_dict()
        tables = [name for name in weights if name.startswith(("text_emb.", "emb."))]
        state = {name: torch.zeros(w.shape) for name, w in weights.items() if name not in tables}
        state |= {name: weight.contiguous().clone() for name, weight in checkpoint.items()}
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "model.safetensors")
            save_file(state, path)
            model = load(path, sizes, device=device, dtype=text_table.dtype).requires_grad_(False)
        # The model is built with no storage, so a table that has some came from the file.
        loaded = [name for name in tables if not model.get_parameter(name).is_meta]
        return model.text_emb.weight, torch.stack([table.weight for table in model.emb]), loaded

    return load_code_tables


def _keeps_every_code(arguments: Mapping[str, Any]) -> str | None:
    return None if arguments["end_id"] is None else "it always cuts the delayed codes"


@BACKEND.entry(
    "delay_codes",
    "default",
    "moshi.models.lm_utils:_delay_sequence",
    arrays="torch",
    unsupported=_keeps_every_code,
)
def _delay_codes(delay: Any, device: str) -> Function:
    return lambda codes, delays, start_ids, end_id: delay(
        delays, codes, codes.new_tensor(start_ids)[None, :, None]
    )


@BACKEND.entry(
    "undelay_codes", "default", "moshi.models.lm_utils:_undelay_sequence", arrays="torch"
)
def _undelay_codes(undelay: Any, device: str) -> Function:
    def undelay_codes(codes: Any, delays: Any) -> Any:
        aligned, is_a_code = undelay(delays, codes, fill_value=-1)
        return aligned[:, :, is_a_code[0].all(dim=0)]

    return undelay_codes
