"""Image token counts: vLLM's estimates, the placeholders that it reserves, and its packed rows."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import too_large
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.signals import ran_on
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._multimodal import MODELS
from portproof.adapters.vllm._served import served

_GEMMA3 = f"{MODELS}.gemma3_mm:Gemma3"

_COSTLY: dict[str, Any] = {"cap": too_large, "limit": 40, "timed": False}


@BACKEND.entry(
    "gemma3_image_tokens",
    "estimator",
    f"{_GEMMA3}ProcessingInfo.get_num_image_tokens",
    limit=4_000,
    supplies=one_by_one("the adapter asks about one image at a time"),
)
def gemma3_estimator(_: Any, device: str) -> Function:
    estimator = partial(served("gemma3").estimator, "image")
    estimate = {scan: estimator({"do_pan_and_scan": scan}) for scan in (False, True)}
    return lambda sizes, pan_and_scan: list(map(estimate[pan_and_scan], sizes))


@BACKEND.entry("gemma3_image_tokens", "processor", f"{_GEMMA3}MultiModalProcessor", **_COSTLY)
def gemma3_processor(_: Any, device: str) -> Function:
    count = partial(served("gemma3").placeholders, "image")
    return lambda sizes, pan_and_scan: count(
        sizes, {"do_pan_and_scan": pan_and_scan}, prompt=_prompt(["a"] * (len(sizes) + 1))
    )


@BACKEND.entry(
    "gemma3_image_tokens", "processor", f"{_GEMMA3}MultiModalProcessor", facet="prompt", **_COSTLY
)
def gemma3_prompt(_: Any, device: str) -> Function:
    count = partial(served("gemma3").placeholders, "image")
    return lambda sizes, pan_and_scan, texts: sum(
        count(sizes, {"do_pan_and_scan": pan_and_scan}, prompt=_prompt(texts))
    )


def _prompt(texts: Sequence[str]) -> str:
    """With an image between each two texts."""
    return str(served("gemma3").family.processor.boi_token).join(texts)


def _bind_llava(family: str, name: str, *, takes_newline: bool) -> None:
    op, prefix = f"{family}_image_tokens", f"{MODELS}.{family}:{name}"

    @BACKEND.entry(op, "estimator", f"{prefix}ProcessingInfo.get_num_image_tokens", limit=20_000)
    def estimator(estimate: Any, device: str) -> Function:
        info = served(family).info
        return lambda height, width: estimate(info, image_height=height, image_width=width)

    @BACKEND.entry(
        op,
        "encoder",
        f"{prefix}ForConditionalGeneration._merge_image_patch_embeddings",
        limit=6_000,
        timed=False,
        note="zeros stand for the vision tower's rows",
    )
    def encoder(merge: Any, device: str) -> Function:
        """The step that packs the vision tower's rows. The tower itself needs a running engine."""
        import torch

        num_tiles = resolve(
            f"transformers.models.{family}.modeling_{family}:image_size_to_num_patches"
        )
        config = served(family).family.config
        tile, patch = config.vision_config.image_size, config.vision_config.patch_size
        one_tile = torch.zeros((1, (tile // patch) ** 2, 1), device=device)
        model = StandIn(config=config, image_newline=torch.zeros(1, device=device))
        options = {"image_newline": model.image_newline} if takes_newline else {}

        def count(height: int, width: int) -> int:
            size = torch.tensor([height, width])
            tiles = one_tile.expand(num_tiles(size, config.image_grid_pinpoints, tile), -1, -1)
            ran_on("gpu" if tiles.is_cuda else "cpu")
            return len(merge(model, size, tiles, strategy="spatial_unpad", **options))

        return count


_bind_llava("llava_next", "LlavaNext", takes_newline=False)
_bind_llava("llava_onevision", "LlavaOnevision", takes_newline=True)
