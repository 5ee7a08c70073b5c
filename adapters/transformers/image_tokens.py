"""Image token counts: each processor's estimate, its placeholders, and a tiny real model's rows."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any
from unittest import mock

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import picture, too_large
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.huggingface import processors
from portproof.adapters.huggingface import tiny_models as tiny
from portproof.adapters.huggingface.processors import WORD
from portproof.adapters.transformers import BACKEND

Sizes = Sequence[Sequence[int]]
_GEMMA3 = "transformers:Gemma3Processor"

costly = partial(BACKEND.entry, cap=too_large, limit=40)


@BACKEND.entry(
    "gemma3_image_tokens",
    "estimator",
    f"{_GEMMA3}._get_num_multimodal_tokens",
    absent="<4.53",
    limit=20_000,
)
def gemma3_estimator(estimate: Any, device: str) -> Function:
    processor = processors.gemma3()
    return lambda sizes, pan_and_scan: (
        estimate(processor, image_sizes=sizes, do_pan_and_scan=pan_and_scan).num_image_tokens
    )


def _gemma3_tokens(processor: Any, text: list[str], samples: list[Sizes], scan: bool) -> list[str]:
    """Each sample's prompt as a string, with "#" for an image token and `WORD` for itself."""
    images = [[picture(*size) for size in sizes] for sizes in samples]
    ids = processor(text=text, images=images, do_pan_and_scan=scan, padding=True)["input_ids"]
    vocabulary = processor.tokenizer.get_vocab()
    signs = {vocabulary[processor.tokenizer.image_token]: "#", vocabulary[WORD]: WORD}
    return ["".join(signs.get(id, "") for id in sample) for sample in ids]


@costly("gemma3_image_tokens", "processor", _GEMMA3, absent="<4.50")
def gemma3_processor(_: Any, device: str) -> Function:
    processor = processors.gemma3()

    def count(sizes: Sizes, pan_and_scan: bool) -> list[int]:
        text = f"\n{WORD}\n".join([processor.boi_token] * len(sizes))
        (prompt,) = _gemma3_tokens(processor, [text], [sizes], pan_and_scan)
        return [len(image) for image in prompt.split(WORD)]

    return count


@costly("gemma3_image_tokens", "processor", _GEMMA3, facet="prompt", absent="<4.50")
def gemma3_prompt(_: Any, device: str) -> Function:
    processor = processors.gemma3()

    def count(sizes: Sizes, pan_and_scan: bool, texts: Sequence[str]) -> int:
        (prompt,) = _gemma3_tokens(
            processor, [processor.boi_token.join(texts)], [sizes], pan_and_scan
        )
        return prompt.count("#")

    return count


@costly("gemma3_image_tokens", "batched", _GEMMA3, absent="<4.50")
def gemma3_one_image_a_sample(_: Any, device: str) -> Function:
    processor = processors.gemma3()

    def count(sizes: Sizes, pan_and_scan: bool) -> list[int]:
        text = [processor.boi_token] * len(sizes)
        prompts = _gemma3_tokens(processor, text, [[size] for size in sizes], pan_and_scan)
        return [len(prompt) for prompt in prompts]

    return count


@costly(
    "gemma3_image_tokens",
    "encoder",
    "transformers:Gemma3ForConditionalGeneration",
    absent="<4.50",
    timed=False,
    supplies=one_by_one("the adapter encodes one image at a time"),
)
def gemma3_encoder(model_class: Any, device: str) -> Function:
    processor = processors.gemma3()
    process = partial(processor, text=processor.boi_token, return_tensors="pt")
    encode = tiny.build(model_class, tiny.gemma3_config(), device).get_image_features

    def count(size: Sequence[int], scan: bool) -> int:
        inputs = process(images=[[picture(*size)]], do_pan_and_scan=scan)
        output = encode(inputs["pixel_values"].to(device).float())
        return tiny.rows(getattr(output, "pooler_output", output))

    return lambda sizes, pan_and_scan: [count(size, pan_and_scan) for size in sizes]


def _bind_llava(
    family: str,
    name: str,
    make_processor: Callable[[], Any],
    make_config: Callable[[Any], Any],
    *,
    tile: int,
    dropped: int,
    absent: str,
) -> None:
    """`dropped` is the class tokens that the estimate counts, and the processor then takes off."""
    op = f"{family}_image_tokens"
    counter = f"transformers:{name}Processor._get_number_of_features"

    def expanding_processor() -> Any:
        resolve(counter)  # An older processor has no such method, and leaves the prompt as it is.
        return make_processor()

    def process(processor: Any, height: int, width: int) -> Any:
        image = picture(height, width)
        return processor(images=image, text=processor.image_token, return_tensors="pt")

    @BACKEND.entry(op, "estimator", counter, absent=absent)
    def estimator(estimate: Any, device: str) -> Function:
        processor = make_processor()
        return lambda height, width: estimate(processor, height, width, tile, tile) - dropped

    @costly(op, "processor", f"transformers:{name}Processor", absent=absent)
    def placeholders(_: Any, device: str) -> Function:
        processor = expanding_processor()
        return lambda height, width: process(processor, height, width)["input_ids"].numel()

    @BACKEND.entry(
        op,
        "encoder",
        f"transformers:{name}ForConditionalGeneration",
        absent=absent,
        limit=6_000,
        timed=False,
    )
    def encoder(model_class: Any, device: str) -> Function:
        """The vision tower yields the same rows for every tile. So one real forward pass shows
        what the packing step is given, and that step alone is run again for each size."""
        import torch

        num_tiles = resolve(f"{model_class.__module__}:image_size_to_num_patches")
        processor = expanding_processor()
        model = tiny.build(model_class, make_config(processor), device)
        packer = getattr(model, "model", model)
        pack = packer.pack_image_features
        inputs = process(processor, tile, tile).to(device)
        inputs["pixel_values"] = inputs["pixel_values"].float()
        with mock.patch.object(packer, "pack_image_features", wraps=pack) as seen:
            model(**inputs)
        (features, _), options = seen.call_args
        one_tile, canvases = features[0][:1], model.config.image_grid_pinpoints

        def count(height: int, width: int) -> int:
            size = torch.tensor([[height, width]])
            tiles = one_tile.expand(num_tiles(size[0], canvases, tile), -1, -1)
            packed, _ = pack([tiles], size, **options)
            return tiny.rows(packed if torch.is_tensor(packed) else packed[0])

        return count


_bind_llava(
    "llava_next",
    "LlavaNext",
    processors.llava_next,
    tiny.llava_next_config,
    tile=336,
    dropped=1,
    absent="<4.45",
)
_bind_llava(
    "llava_onevision",
    "LlavaOnevision",
    processors.llava_onevision,
    tiny.llava_onevision_config,
    tile=384,
    dropped=0,
    absent="<4.45",
)
