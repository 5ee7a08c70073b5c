"""A model's input processor, made as `tensorrt_llm.LLM` makes it, and run on the CPU."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Iterator, Mapping
from typing import Any
from unittest import mock

from portproof.adapters.backend import resolve
from portproof.adapters.helpers.paged import cuda_meaning
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.huggingface import Modality
from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm._upstream import is_release_1_0

INPUTS = "tensorrt_llm.inputs"
_LOAD_TOKENIZER = "tensorrt_llm.llmapi.llm_utils:ModelLoader.load_hf_tokenizer"
_MODELS = "tensorrt_llm._torch.models"


class Inputs:
    """From a request's text and loaded media to its ids, and the data for its encoders."""

    def __init__(self, folder: str) -> None:
        self.tokenizer = resolve(_LOAD_TOKENIZER)(folder)
        with cuda_meaning("cpu"), _without_llama4_s_encoder():
            self.processor = resolve(f"{INPUTS}:create_input_processor")(folder, self.tokenizer)
        if isinstance(self.processor, resolve(f"{INPUTS}.registry:DefaultInputProcessor")):
            raise CannotCheck(
                "TensorRT-LLM could not read its config, and took it for a text model"
            )
        load_config = resolve("transformers:AutoConfig").from_pretrained
        self.config = load_config(folder, trust_remote_code=True)
        self._vocabulary = self.config.get_text_config().vocab_size
        self.model_type = type(self.config).model_type

    def marker(self, modality: Modality, number: int = 1) -> str | None:
        """What stands for an item in a prompt's text. None if the model takes no such item."""
        find = resolve(f"{INPUTS}.utils:retrieve_multimodal_placeholder")
        try:
            return str(find(self.model_type, modality, number))
        except TypeError:  # This is how upstream says so.
            return None

    def lacks(self, modality: Modality) -> str | None:
        """Why items of this kind are not checked, if they are not."""
        if self.marker(modality) is None:
            return f"TensorRT-LLM takes no {modality} for this model"
        if modality != "image" and not is_release_1_0():
            return f"the adapter passes {modality} as release 1.0 takes it, and later ones differ"
        return None

    @functools.cached_property
    def takes_options(self) -> bool:
        classes = type(self.processor).__mro__
        own = (cls for cls in classes if cls.__module__.startswith(_MODELS))
        return any("mm_processor_kwargs" in inspect.getsource(cls) for cls in own)

    def process(self, prompt: Mapping[str, Any], **sampling: Any) -> tuple[list[int], Any]:
        with cuda_meaning("cpu"):
            ids, more = self.processor(prompt, resolve("tensorrt_llm:SamplingParams")(**sampling))
        data = (more or {}).get("multimodal_data", {})
        if self.model_type == "llama4" and is_release_1_0() and data:
            return ids, {"image": {"pixel_values": data["multimodal_embedding"]}}
        return ids, data

    def own_id(self, modality: Modality) -> int | None:
        """The model's placeholder. Some processors keep it, and others write an id past the end."""
        return getattr(self.config, f"{modality}_token_id", None)

    def is_past_the_end(self, id: int) -> bool:
        return bool(id >= self._vocabulary)


@contextlib.contextmanager
def _without_llama4_s_encoder() -> Iterator[None]:
    """Release 1.0 loads that encoder into the processor. Its stand-in hands the pixels on."""
    import torch

    class Tower(torch.nn.Module):  # type: ignore[misc]
        def forward(self, pixels: Any) -> StandIn:
            return StandIn(last_hidden_state=pixels[None])

    stand_ins = {
        "Llama4VisionModel": lambda config: Tower(),
        "Llama4MultiModalProjector": torch.nn.Identity,
        "load_sharded_checkpoint": lambda *arguments, **options: None,
    }
    with contextlib.ExitStack() as stack:
        if is_release_1_0():
            stack.enter_context(mock.patch.multiple(f"{_MODELS}.modeling_llama", **stand_ins))
        yield
