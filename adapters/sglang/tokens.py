"""SGLang's counts of the tokens of an image or a clip."""

from __future__ import annotations

from array import array
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.sglang import BACKEND

_MODELS = "sglang.srt.models"
_PATCH, _HOP = 14, 160


def _bind_llava(op: str, tile: int, grids: Iterable[Sequence[int]], layout: str) -> None:
    """`grids` are rows and columns of tiles. SGLang takes each canvas as a width and a height."""
    canvases = [[columns * tile, rows * tile] for rows, columns in grids]

    @BACKEND.entry(
        op, "estimator", f"{_MODELS}.llava:LlavaBaseForCausalLM.pad_input_ids", limit=20_000
    )
    def load(pad: Any, device: str) -> Function:
        model = StandIn(
            _infer_image_aspect_ratio=lambda items: layout,
            config=StandIn(image_aspect_ratio=layout, image_token_index=1),
            image_feature_len=(tile // _PATCH) ** 2,
            image_grid_pinpoints=canvases,
            num_patches_per_side=tile // _PATCH,
            vision_tower=StandIn(config=StandIn(image_size=tile)),
        )

        def count(height: int, width: int) -> int:
            image = StandIn(image_sizes=[(width, height)], pad_value=2)
            return len(pad(model, array("q", [1]), StandIn(mm_items=[image])))

        return count


_bind_llava("llava_next_image_tokens", 336, [(1, 2), (2, 1), (2, 2), (3, 1), (1, 3)], "anyres")
_bind_llava("llava_onevision_image_tokens", 384, product(range(1, 7), repeat=2), "anyres_max_9")


@BACKEND.entry(
    "qwen3_audio_tokens",
    "encoder",
    f"{_MODELS}.qwen3_omni_moe:_get_feat_extract_output_lengths",
    supplies={
        "treats-partial-hops-alike": "counts the mel frames, which SGLang leaves to transformers"
    },
    limit=20_000,
    note="the encoder's own formula for its rows, given the clip's whole hops",
)
def _qwen3_audio(count: Any, device: str) -> Function:
    import torch

    return lambda num_samples: count(torch.tensor(num_samples // _HOP))
