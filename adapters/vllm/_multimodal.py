"""vLLM's own multimodal processor for a model, made from a folder with no weights in it."""

from __future__ import annotations

import atexit
import shutil
import tempfile
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import blanks

MODELS = "vllm.model_executor.models"


def saved(model_class: Any, hf_config: Any, hf_processor: Any, name: str | None = None) -> str:
    """A folder for vLLM to load, which it reads again whenever a request brings new options.

    `name` is the architecture's, if that is not the class's own.
    """
    folder = tempfile.mkdtemp(prefix="portproof-model-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    hf_config.architectures = [name or model_class.__name__]
    hf_config.save_pretrained(folder)
    hf_processor.save_pretrained(folder)
    # Given the class, the registry does not start a process of its own to inspect it.
    resolve("vllm:ModelRegistry").register_model(hf_config.architectures[0], model_class)
    return folder


def processor_of(folder: str, **arguments: Any) -> Any:
    config = resolve("vllm.config:ModelConfig")(folder, dtype="float32", **arguments)
    return resolve("vllm.multimodal:MULTIMODAL_REGISTRY").create_processor(config)


def create_processor(model_class: Any, hf_config: Any, hf_processor: Any) -> Any:
    return processor_of(saved(model_class, hf_config, hf_processor))


def as_loaded(frames: Any) -> tuple[Any, dict[str, Any]]:
    """A video as vLLM's own loaders give it."""
    return frames, {**blanks.metadata(frames.shape[:3]), "do_sample_frames": False}
