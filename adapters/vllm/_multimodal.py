"""vLLM's own multimodal processor for a model, made from a folder with no weights in it."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import blanks

MODELS = "vllm.model_executor.models"


def create_processor(model_class: Any, hf_config: Any, hf_processor: Any) -> Any:
    # vLLM reads the folder again whenever a request brings new processor options.
    folder = tempfile.mkdtemp(prefix="portproof-model-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    hf_config.architectures = [model_class.__name__]
    hf_config.save_pretrained(folder)
    hf_processor.save_pretrained(folder)
    # Given the class, the registry does not start a process of its own to inspect it.
    resolve("vllm:ModelRegistry").register_model(model_class.__name__, model_class)
    config = resolve("vllm.config:ModelConfig")(folder, dtype="float32")
    return resolve("vllm.multimodal:MULTIMODAL_REGISTRY").create_processor(config)


def as_loaded(frames: Any) -> tuple[Any, dict[str, Any]]:
    """A video as vLLM's own loaders give it."""
    return frames, {**blanks.metadata(frames.shape[:3]), "do_sample_frames": False}


def process(processor: Any, prompt: str, modality: str, items: list[Any], **options: Any) -> Any:
    """The engine's input for a request."""
    parsed = processor.info.parse_mm_data({modality: items})
    return processor(prompt, parsed, hf_processor_mm_kwargs=options)


def placeholders(request: Any) -> list[int]:
    """The rows reserved for each item of a request that has one modality."""
    (ranges,) = request["mm_placeholders"].values()
    return [place.get_num_embeds() for place in ranges]
