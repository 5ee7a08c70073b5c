"""Image token counts: vLLM's estimates, the placeholders that it reserves, and its packed rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import picture, too_large
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.huggingface import processors
from portproof.adapters.huggingface import tiny_models as tiny
from portproof.adapters.huggingface.processors import WORD
from portproof.adapters.vllm import BACKEND
from portproof.adapters.vllm._multimodal import MODELS, create_processor, placeholders, process

Sizes = Sequence[Sequence[int]]
_GEMMA3 = f"{MODELS}.gemma3_mm:Gemma3"

gemma3_processor_entry = partial(
    BACKEND.entry,
    "gemma3_image_tokens",
    "processor",
    f"{_GEMMA3}MultiModalProcessor",
    cap=too_large,
    limit=40,
)


@cache
def _gemma3() -> Any:
    model_class = resolve(f"{_GEMMA3}ForConditionalGeneration")
    return create_processor(model_class, tiny.gemma3_config(), processors.gemma3())


@BACKEND.entry(
    "gemma3_image_tokens",
    "estimator",
    f"{_GEMMA3}ProcessingInfo.get_num_image_tokens",
    limit=4_000,
    supplies=one_by_one("the adapter asks about one image at a time"),
)
def gemma3_estimator(estimate: Any, device: str) -> Function:
    info = _gemma3().info
    count = partial(estimate, info, processor=info.get_hf_processor())
    return lambda sizes, pan_and_scan: [
        count(image_height=height, image_width=width, mm_kwargs={"do_pan_and_scan": pan_and_scan})
        for height, width in sizes
    ]


def _gemma3_placeholders() -> Callable[[Sizes, bool, Sequence[str]], list[int]]:
    processor = _gemma3()
    marker = processor.info.get_hf_processor().boi_token

    def count(sizes: Sizes, scan: bool, texts: Sequence[str]) -> list[int]:
        images = [picture(*size) for size in sizes]
        prompt = marker.join(texts)
        return placeholders(process(processor, prompt, "image", images, do_pan_and_scan=scan))

    return count


@gemma3_processor_entry()
def gemma3_processor(_: Any, device: str) -> Function:
    count = _gemma3_placeholders()
    return lambda sizes, pan_and_scan: count(sizes, pan_and_scan, [WORD] * (len(sizes) + 1))


@gemma3_processor_entry(facet="prompt")
def gemma3_prompt(_: Any, device: str) -> Function:
    count = _gemma3_placeholders()
    return lambda sizes, pan_and_scan, texts: sum(count(sizes, pan_and_scan, texts))


def _bind_llava(
    family: str,
    name: str,
    make_processor: Callable[[], Any],
    make_config: Callable[[Any], Any],
    *,
    takes_newline: bool,
) -> None:
    op, prefix = f"{family}_image_tokens", f"{MODELS}.{family}:{name}"
    model_symbol = f"{prefix}ForConditionalGeneration"

    @BACKEND.entry(op, "estimator", f"{prefix}ProcessingInfo.get_num_image_tokens", limit=20_000)
    def estimator(estimate: Any, device: str) -> Function:
        hf_processor = make_processor()
        info = create_processor(resolve(model_symbol), make_config(hf_processor), hf_processor).info
        return lambda height, width: estimate(info, image_height=height, image_width=width)

    @BACKEND.entry(
        op,
        "encoder",
        f"{model_symbol}._merge_image_patch_embeddings",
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
        config = make_config(make_processor())
        tile, patch = config.vision_config.image_size, config.vision_config.patch_size
        one_tile = torch.zeros((1, (tile // patch) ** 2, 1), device=device)
        model = StandIn(config=config, image_newline=torch.zeros(1, device=device))
        options = {"image_newline": model.image_newline} if takes_newline else {}

        def count(height: int, width: int) -> int:
            size = torch.tensor([height, width])
            tiles = one_tile.expand(num_tiles(size, config.image_grid_pinpoints, tile), -1, -1)
            return tiny.rows(merge(model, size, tiles, strategy="spatial_unpad", **options))

        return count


_bind_llava(
    "llava_next", "LlavaNext", processors.llava_next, tiny.llava_next_config, takes_newline=False
)
_bind_llava(
    "llava_onevision",
    "LlavaOnevision",
    processors.llava_onevision,
    tiny.llava_onevision_config,
    takes_newline=True,
)
