"""Image token counts: each processor's estimate, its placeholders, and its encoder's rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any
from unittest import mock

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import too_large
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.huggingface import blanks
from portproof.adapters.huggingface.family import ESTIMATOR, ORDINARY
from portproof.adapters.transformers import BACKEND
from portproof.adapters.transformers._golden import encoder, family

Sizes = Sequence[Sequence[int]]
_GEMMA3 = "transformers:Gemma3Processor"
#: Parts one image from the next in a prompt. No processor writes it.
_BETWEEN = "~"

_COSTLY: dict[str, Any] = {"cap": too_large, "limit": 40, "timed": False}


@BACKEND.entry(
    "gemma3_image_tokens", "estimator", f"{_GEMMA3}.{ESTIMATOR}", absent="<4.53", limit=20_000
)
def gemma3_estimator(_: Any, device: str) -> Function:
    estimate = partial(family("gemma3").estimated, "image")
    return lambda sizes, pan_and_scan: estimate(sizes, {"do_pan_and_scan": pan_and_scan})


def _in_one_prompt(sizes: Sizes, pan_and_scan: bool, texts: Sequence[str]) -> list[int]:
    """The placeholders in each part of the prompt."""
    processor = family("gemma3").processor

    def process(real: bool) -> Any:
        images = [blanks.item("image", size, real=real) for size in sizes]
        text = processor.boi_token.join(texts)
        return processor([images], text, do_pan_and_scan=pan_and_scan)

    tokens = processor.tokenizer.convert_ids_to_tokens(blanks.cheaply(process)["input_ids"][0])
    return [part.count(processor.tokenizer.image_token) for part in "".join(tokens).split(_BETWEEN)]


@BACKEND.entry("gemma3_image_tokens", "processor", _GEMMA3, absent="<4.50", **_COSTLY)
def gemma3_processor(_: Any, device: str) -> Function:
    family("gemma3")
    return lambda sizes, pan_and_scan: _in_one_prompt(
        sizes, pan_and_scan, ["", *[_BETWEEN] * (len(sizes) - 1), ""]
    )


@BACKEND.entry(
    "gemma3_image_tokens", "processor", _GEMMA3, absent="<4.50", facet="prompt", **_COSTLY
)
def gemma3_prompt(_: Any, device: str) -> Function:
    family("gemma3")
    return lambda sizes, pan_and_scan, texts: sum(_in_one_prompt(sizes, pan_and_scan, texts))


@BACKEND.entry("gemma3_image_tokens", "batched", _GEMMA3, absent="<4.50", **_COSTLY)
def gemma3_one_image_a_sample(_: Any, device: str) -> Function:
    written = partial(family("gemma3").written, "image")
    return lambda sizes, pan_and_scan: [
        tokens for tokens, _ in written(sizes, {"do_pan_and_scan": pan_and_scan})
    ]


@BACKEND.entry(
    "gemma3_image_tokens",
    "encoder",
    "transformers:Gemma3ForConditionalGeneration",
    absent="<4.50",
    supplies=one_by_one("the adapter encodes one image at a time"),
    **_COSTLY,
)
def gemma3_encoder(_: Any, device: str) -> Function:
    rows = encoder("gemma3", "image").rows
    return lambda sizes, pan_and_scan: [
        rows([size], {"do_pan_and_scan": pan_and_scan}) for size in sizes
    ]


def _bind_llava(kind: str, name: str, *, tile: int, dropped: int) -> None:
    """`dropped` is the class tokens that the estimate counts, and the processor then takes off."""
    op = f"{kind}_image_tokens"
    # An older processor has no such method, and leaves the prompt as it is.
    counter = f"transformers:{name}Processor._get_number_of_features"

    @BACKEND.entry(op, "estimator", counter, absent="<4.45")
    def estimator(estimate: Any, device: str) -> Function:
        processor = family(kind).processor
        return lambda height, width: estimate(processor, height, width, tile, tile) - dropped

    @BACKEND.entry(op, "processor", f"transformers:{name}Processor", absent="<4.45", **_COSTLY)
    def placeholders(_: Any, device: str) -> Function:
        resolve(counter)
        written = family(kind).written
        return lambda height, width: written("image", [(height, width)], {})[0][0]

    @BACKEND.entry(
        op,
        "encoder",
        f"transformers:{name}ForConditionalGeneration",
        absent="<4.45",
        limit=6_000,
        timed=False,
    )
    def packed_rows(model_class: Any, device: str) -> Function:
        """The vision tower yields the same rows for every tile. So one forward pass shows what the
        packing step is given, and that step alone is run again for each size, one number wide."""
        import torch

        resolve(counter)
        num_tiles = resolve(f"{model_class.__module__}:image_size_to_num_patches")
        built = encoder(kind, "image")
        packer = getattr(built.model, "model", built.model)
        pack, canvases = packer.pack_image_features, built.model.config.image_grid_pinpoints
        with mock.patch.object(packer, "pack_image_features", wraps=pack) as seen:
            built.rows([ORDINARY["image"]], {})
        (features, _), options = seen.call_args
        one_tile = torch.zeros((1, features[0].shape[1], 1))
        options = {**options, "image_newline": torch.zeros(1)}

        def count(height: int, width: int) -> int:
            size = torch.tensor([[height, width]])
            tiles = one_tile.expand(num_tiles(size[0], canvases, tile), -1, -1)
            packed, _ = pack([tiles], size, **options)
            return len(packed if torch.is_tensor(packed) else packed[0])

        return count


_bind_llava("llava_next", "LlavaNext", tile=336, dropped=1)
_bind_llava("llava_onevision", "LlavaOnevision", tile=384, dropped=0)
