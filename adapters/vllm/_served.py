"""vLLM's multimodal processor for any model, with its estimators and its declared maxima."""

from __future__ import annotations

import functools
import inspect
import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Modality, Model, blanks, building, golden, tokenizer
from portproof.adapters.huggingface.blanks import Size
from portproof.adapters.huggingface.family import Family, Options
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.adapters.vllm._multimodal import as_loaded, processor_of, saved

_REGISTRY = "vllm.model_executor.models.registry"
_BUDGET = "vllm.multimodal.encoder_budget:get_mm_max_toks_per_item"


def architecture(model: Model) -> str:
    """The name under which vLLM has the model: the config's own, or that of transformers' class."""
    auto = vars(resolve(f"{building.AUTO}.modeling_auto:"))
    mappings = [names for key, names in auto.items() if re.fullmatch(r"MODEL_.*_NAMES", key)]
    usual = [names[model.model_type] for names in mappings if model.model_type in names]
    stem = auto["CONFIG_MAPPING_NAMES"].get(model.model_type, "").removesuffix("Config")
    usual.append(f"{stem}ForConditionalGeneration")
    # A mapping may lend another family's class, whose processing would refuse this config.
    usual.sort(key=lambda name: not str(name).startswith(stem))
    served = {
        _loose(name): name
        for name, (_, cls) in resolve(f"{_REGISTRY}:_VLLM_MODELS").items()
        if name in resolve(f"{_REGISTRY}:_MULTIMODAL_MODELS")
        or re.search("MultiModal|ForImage", cls)
    }
    named = model.files.get(building.CONFIG, {}).get("architectures") or usual
    # From 0.36 an Omni model is listed as its thinker, which is the part that vLLM serves.
    for name in [*named, f"{stem}ThinkerForConditionalGeneration"]:
        if isinstance(name, str) and _loose(name) in served:
            return str(served[_loose(name)])
    if not stem:
        raise NotOffered(f"transformers {building.version()}, which this vLLM runs on, lacks it")
    raise NotOffered("vLLM lists no multimodal architecture for it")


def _loose(name: str) -> str:
    return name.lower().replace("_", "")


class Served:
    """A model as a vLLM server would set it up, from a folder with no weights in it."""

    def __init__(self, model: Model) -> None:
        name = architecture(model)
        self.model_class = resolve("vllm:ModelRegistry").models[name].load_model_cls()
        self.model = model
        self.family = Family(model, tokenizer.spelled_in(tokenizer.source_of(self.model_class)))
        self.folder = saved(self.model_class, self.family.config, self.family.processor, name)
        self.processor = self._processor({})
        self.info = self.processor.info

    def placeholders(
        self, modality: Modality, sizes: Sequence[Size], options: Options, **how: Any
    ) -> list[int]:
        """The rows reserved for each item of one request."""
        places = self.request(modality, sizes, options, **how)["mm_placeholders"][modality]
        return [place.get_num_embeds() for place in places]

    def request(
        self,
        modality: Modality,
        sizes: Sequence[Size],
        options: Options,
        *,
        real: bool = False,
        prompt: str | None = None,
    ) -> Any:
        """The engine's input for these items. The prompt is by default their markers alone."""
        items = [self._item(modality, size) for size in sizes]
        text = prompt or self.processor.dummy_inputs.get_dummy_text({modality: len(sizes)})
        if modality == "video" and self._samples_frames:
            options = {"videos_kwargs": {"do_sample_frames": False}, **options}

        def process(real: bool) -> Any:
            parsed = self.info.parse_mm_data({modality: items})
            return self.processor(text, parsed, hf_processor_mm_kwargs=dict(options))

        return blanks.cheaply(process, real=real)

    @functools.cached_property
    def _samples_frames(self) -> bool:
        """Whether transformers would sample frames. A model that takes metadata is told not to."""
        told = getattr(self.info.data_parser, "video_needs_metadata", False)
        return bool(getattr(self.family.part("video"), "do_sample_frames", False)) and not told

    def estimator(self, modality: Modality, options: Options) -> Any:
        """`get_num_image_tokens` or its like, as a function of a size. None if there is none."""
        method = getattr(self.info, f"get_num_{modality}_tokens", None)
        if method is None:
            return None
        wanted = inspect.signature(method).parameters
        hf_processor = self.info.get_hf_processor(**options)
        fixed = {
            "processor": hf_processor,
            "image_processor": getattr(hf_processor, f"{modality}_processor", None),
            "mm_kwargs": dict(options),
        }
        needed = [n for n, p in wanted.items() if p.default is p.empty]
        if any(name not in {**fixed, **_named(modality, (1, 1, 1))} for name in needed):
            return None

        def estimate(size: Size) -> Any:
            given = {**fixed, **_named(modality, size)}
            return method(**{name: given[name] for name in wanted if name in given})

        return estimate

    def takes_options(self, modality: Modality) -> bool:
        """Whether the estimator can be told of a call's options."""
        method = getattr(self.info, f"get_num_{modality}_tokens")
        return "mm_kwargs" in inspect.signature(method).parameters

    def maximum(self, modality: Modality, options: Options) -> int:
        """The most rows that one item takes, by a server that was started with these options."""
        processor = self._processor(options) if options else self.processor
        function = resolve(_BUDGET)
        given = {
            "model_config": processor.info.ctx.model_config,
            "mm_registry": resolve("vllm.multimodal:MULTIMODAL_REGISTRY"),
            "processor": processor,
            "mm_counts": {modality: 1},
            "cache": None,
        }
        signature = inspect.signature(function)
        wanted = {name: given[name] for name in signature.parameters if name in given}
        try:
            signature.bind(**wanted)
        except TypeError as error:
            raise CannotCheck(f"{_BUDGET} has another signature: {error}") from None
        return int(blanks.cheaply(lambda real: function(**wanted))[modality])

    def _processor(self, options: Options) -> Any:
        return processor_of(
            self.folder,
            trust_remote_code=self.model.remote_code,
            mm_processor_kwargs=dict(options) or None,
        )

    def _item(self, modality: Modality, size: Size) -> Any:
        """As vLLM's own loaders give it."""
        if modality == "video":
            return as_loaded(np.zeros((*size, 3), np.uint8))
        item = blanks.item(modality, size, real=True)
        return (item, self.family.part("audio").sampling_rate) if modality == "audio" else item


@functools.cache
def served(model_type: str) -> Served:
    """One of the families whose token counts have a golden reference."""
    return Served(golden.model(model_type))


def _named(modality: Modality, size: Size) -> dict[str, Any]:
    """A size, under each name that vLLM's estimators give its numbers."""
    if modality == "audio":
        return {"num_samples": size[0]}
    *frames, height, width = size
    named = {
        f"{kind}_{side}": value
        for kind in ("image", "video")
        for side, value in (("height", height), ("width", width))
    }
    named["image_size"] = resolve("vllm.multimodal.parse:ImageSize")(width, height)
    return {**named, "num_frames": frames[0] if modality == "video" else 1}
