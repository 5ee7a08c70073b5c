"""mlx-vlm as a port, for its image and video models. On Linux it runs on the CPU:

uv venv mlx && uv pip install -p mlx mlx-vlm==0.8.6 'mlx[cpu]'
portproof check examples/mlx_vlm/port.py@mlx --model qwen2_5_vl
"""

import json
import shutil
import tempfile
from pathlib import Path

import numpy as np
from mlx_vlm import load
from mlx_vlm.generate import generate_step
from mlx_vlm.prompt_utils import get_chat_template
from mlx_vlm.utils import prepare_inputs, should_add_special_tokens

network = processor = None
_scratch = tempfile.TemporaryDirectory()


def use_model(model):
    """Lays the checkpoint's settings out as released checkpoints have them."""
    global network, processor
    folder = Path(
        shutil.copytree(model.checkpoint, Path(_scratch.name, model.model_type), dirs_exist_ok=True)
    )
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(json.dumps(_as_released(config)))
    parts = json.loads((folder / "processor_config.json").read_text())
    for part, name in (("image_processor", ""), ("video_processor", "video_")):
        (folder / f"{name}preprocessor_config.json").write_text(json.dumps(parts.get(part, {})))
    network, processor = load(str(folder))


def _as_released(config):
    """mlx-vlm reads Qwen's config as transformers 4 wrote it, with the text's settings on top."""
    if config["model_type"] not in ("qwen2_vl", "qwen2_5_vl"):
        return config
    config["vision_config"]["model_type"] = config["model_type"]
    text = config.pop("text_config")
    rope = text.pop("rope_parameters")
    scaling = {"type": "mrope", "mrope_section": rope["mrope_section"]}
    return {**text, **config, "rope_theta": rope["rope_theta"], "rope_scaling": scaling}


def _inputs(messages):
    parts = [part for message in messages for part in message["content"]]
    images, videos = (
        [part["path"] for part in parts if part["type"] == kind] for kind in ("image", "video")
    )
    return prepare_inputs(
        processor,
        images=images or None,
        videos=videos or None,
        prompts=get_chat_template(processor, messages, add_generation_prompt=True),
        image_token_index=getattr(network.config, "image_token_index", None),
        add_special_tokens=should_add_special_tokens(network.config.model_type, processor),
    )


def _alone(kind, path):
    return _inputs([{"role": "user", "content": [{"type": kind, "path": path}]}])


def _answer(messages, new_tokens, **options):
    inputs = _inputs(messages)
    ids, pixels, mask = (
        inputs.pop(name, None) for name in ("input_ids", "pixel_values", "attention_mask")
    )
    steps = generate_step(
        ids, network, pixels, mask, max_tokens=new_tokens, temperature=0, **inputs, **options
    )
    chosen = [(int(token), float(logprobs[token])) for token, logprobs in steps]
    return [token for token, _ in chosen], [logprob for _, logprob in chosen]


def prompt_ids(messages):
    return _inputs(messages)["input_ids"][0].tolist()


def image_values(path):
    return np.array(_alone("image", path)["pixel_values"])


def video_values(path):
    return np.array(_alone("video", path)["pixel_values_videos"])


def generate(requests, new_tokens):
    """mlx-vlm's `generate_step` serves one request at a time."""
    return [_answer(messages, new_tokens) for messages in requests]


def generate_chunked(requests, new_tokens, chunk_tokens):
    return [_answer(messages, new_tokens, prefill_step_size=chunk_tokens) for messages in requests]
