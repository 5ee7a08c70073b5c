"""A model's files, laid out as the released checkpoints that TensorRT-LLM is written for.

transformers 5 moved keys and merged files. TensorRT-LLM reads some keys where releases have them,
and the transformers 4 that it pins until 1.2 reads all of them there.
"""

from __future__ import annotations

import contextlib
import dataclasses
import json
import re
import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import Model, building
from portproof.adapters.huggingface.building import CONFIG, PREPROCESSOR, PROCESSOR, Unbuilt
from portproof.adapters.huggingface.family import Family

Settings = dict[str, Any]
#: What TensorRT-LLM's attention kernels and vision encoders run in. They have no float32.
DTYPE = "bfloat16"
_WEIGHTS = "model.safetensors"
_TOWER = re.compile(r"^vision_tower\.(?!vision_model\.)")
_QWEN = ("qwen2_vl", "qwen2_5_vl")
_START = "<|vision_start|>"
_PARTS = {
    "image_processor": PREPROCESSOR,
    "feature_extractor": PREPROCESSOR,
    "video_processor": "video_preprocessor_config.json",
}


def architecture(model: Model) -> str:
    """The name under which TensorRT-LLM has the model, with an input processor of its own."""
    classes = resolve("tensorrt_llm._torch.models.modeling_utils:MODEL_CLASS_MAPPING")
    registry = resolve("tensorrt_llm.inputs.registry:INPUT_PROCESSOR_REGISTRY")
    configs = resolve(f"{building.AUTO}.configuration_auto:CONFIG_MAPPING_NAMES")
    usual = configs.get(model.model_type, "").removesuffix("Config") + "ForConditionalGeneration"
    name, *_ = model.files.get(CONFIG, {}).get("architectures") or [usual]
    if classes.get(name) not in registry._input_processors_cls_by_model_type:
        raise Unbuilt("TensorRT-LLM has no multimodal input processor for it")
    return str(name)


@contextlib.contextmanager
def without_weights(model: Model) -> Iterator[str]:
    """A folder with the model's config and processor. A user's config gains no key."""
    name = architecture(model)
    if model.remote_code and model.folder:
        yield model.folder
        return
    if model.model_type == "llama4":  # transformers 4 finds no image processor unless it is named.
        named = {PREPROCESSOR: {"image_processor_type": "Llama4ImageProcessorFast"}}
        model = dataclasses.replace(model, files=building.merged(named, model.files))
    family = Family(model, [_START])
    family.config.architectures = [name]
    if model.model_type in _QWEN:
        family.config.vision_start_token_id = family.tokenizer.convert_tokens_to_ids(_START)
    with tempfile.TemporaryDirectory(prefix="portproof-model-") as made:
        folder = Path(made)
        family.config.save_pretrained(folder)
        family.processor.save_pretrained(folder)
        if not model.folder:
            _write(folder / CONFIG, _with_released_keys(_read(folder / CONFIG)))
        yield _without_remote_code(folder)


@contextlib.contextmanager
def of_checkpoint(checkpoint: str) -> Iterator[str]:
    """The tiny checkpoint, with the same weights, vocabulary and settings."""
    with tempfile.TemporaryDirectory(prefix="portproof-model-") as made:
        folder = Path(made)
        for file in Path(checkpoint).iterdir():
            if file.name.endswith("config.json"):
                shutil.copyfile(file, folder / file.name)
            elif file.name != _WEIGHTS:
                (folder / file.name).symlink_to(file.absolute())
        config = _read(folder / CONFIG)
        for part in _parts_of(config):
            part.update(dtype=DTYPE, torch_dtype=DTYPE)
        if building.version().startswith("4."):
            _for_transformers_4(folder, config)
        _write(folder / CONFIG, _with_released_keys(config))
        _write_weights(Path(checkpoint, _WEIGHTS), folder, config)
        yield _without_remote_code(folder)


def _write_weights(file: Path, folder: Path, config: Settings) -> None:
    """Released CLIP and SigLIP towers have one more level in their names. Some of TensorRT-LLM's
    encoders load only through an index."""
    weights = resolve("safetensors.numpy:load_file")(file)
    if config.get("vision_config", {}).get("model_type", "").endswith("_vision_model"):
        weights = {_TOWER.sub("vision_tower.vision_model.", k): v for k, v in weights.items()}
    resolve("safetensors.numpy:save_file")(weights, folder / _WEIGHTS, {"format": "pt"})
    index = {"metadata": {}, "weight_map": dict.fromkeys(weights, _WEIGHTS)}
    _write(folder / f"{_WEIGHTS}.index.json", index)


def _with_released_keys(config: Settings) -> Settings:
    text = config.get("text_config", {})
    if config["model_type"] in _QWEN:
        return {**text, "vision_token_id": config["image_token_id"], **config}
    return {"vocab_size": text["vocab_size"], **config} if "vocab_size" in text else config


def _for_transformers_4(folder: Path, config: Settings) -> None:
    for part in _parts_of(config):
        del part["dtype"]
        if rope := part.pop("rope_parameters", None):
            if "sliding_attention" in rope:
                part["rope_local_base_freq"] = rope["sliding_attention"]["rope_theta"]
            rope = rope.get("full_attention", rope)
            part["rope_theta"] = rope.pop("rope_theta")
            part["rope_scaling"] = rope if len(rope) > 1 else None
    if "tie_word_embeddings" in config and "text_config" in config:
        config["text_config"]["tie_word_embeddings"] = config["tie_word_embeddings"]
    processor = _read(folder / PROCESSOR)
    for name in _PARTS.keys() & processor.keys():
        settings = processor.pop(name)
        if config["model_type"] in _QWEN:
            least, most = (settings["size"][f"{edge}_edge"] for edge in ("shortest", "longest"))
            settings.update(min_pixels=least, max_pixels=most)
        _write(folder / _PARTS[name], settings)
    _write(folder / PROCESSOR, processor)
    tokenizer = _read(folder / "tokenizer_config.json")
    if tokenizer.get("tokenizer_class") == "TokenizersBackend":
        tokenizer["tokenizer_class"] = "PreTrainedTokenizerFast"
    usual = resolve("transformers:PreTrainedTokenizerBase").SPECIAL_TOKENS_ATTRIBUTES
    tokenizer["extra_special_tokens"] = {
        name: token
        for name, token in tokenizer.items()
        if name.endswith("_token") and isinstance(token, str) and name not in usual
    }
    _write(folder / "tokenizer_config.json", tokenizer)


def _parts_of(config: Settings) -> list[Settings]:
    return [config, *(config[name] for name in ("text_config", "vision_config") if name in config)]


def _without_remote_code(folder: Path) -> str:
    """TensorRT-LLM runs whatever code a model's files name, without asking."""
    for file in folder.glob("*config.json"):
        _write(file, {key: value for key, value in _read(file).items() if key != "auto_map"})
    return str(folder)


def _read(file: Path) -> Settings:
    return dict(json.loads(file.read_bytes()))


def _write(file: Path, settings: Settings) -> None:
    file.write_text(json.dumps(settings))
