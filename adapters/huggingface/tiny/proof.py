"""Shows that a checkpoint's answer depends on its media. If it did not, any port would pass."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np
import torch
from PIL import Image

from portproof.adapters.huggingface import Modality, blanks

#: The least that other media must move a logprob by. Two right stacks differ by a tenth of it.
LEAST = 3e-3
_SIZE = (4, 60, 90)


def movement(processor: Any, model: Any, modality: Modality) -> float:
    """How far the next token's logprobs move when one item is swapped for another of its size."""
    one, other = (_logprobs(processor, model, modality, seed) for seed in (0, 1))
    return float((one - other).abs().max())


@torch.no_grad()
def _logprobs(processor: Any, model: Any, modality: Modality, seed: int) -> torch.Tensor:
    content = [{"type": modality}, {"type": "text", "text": "what is it"}]
    text = processor.apply_chat_template(
        [{"role": "user", "content": content}], add_generation_prompt=True, tokenize=False
    )
    made = processor(text=[text], return_tensors="pt", **_item(processor, modality, seed))
    inputs = {name: value for name, value in made.items() if name != "video_metadata"}
    if model.config.is_encoder_decoder and "labels" in inputs:
        inputs["decoder_input_ids"] = inputs.pop("labels")
    inputs.pop("labels", None)
    logprobs: torch.Tensor = model(**inputs).logits[0, -1].log_softmax(-1)
    return logprobs


def _item(processor: Any, modality: Modality, seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    if modality == "audio":
        part = getattr(processor, "feature_extractor", None) or processor.audio_processor
        rate = getattr(part, "sampling_rate", 16_000)
        tone = np.sin(np.arange(2 * rate) * (0.1 + seed)) + random.normal(0, 0.1, 2 * rate)
        named = inspect.signature(processor.__call__).parameters
        key = "audios" if "audios" in named and "audio" not in named else "audio"
        return {key: [(0.3 * tone).astype(np.float32)], "sampling_rate": rate}
    frames = (random.integers(0, 128, (*_SIZE, 3)) + np.array([127, 0, 0]) * seed).astype(np.uint8)
    if modality == "image":
        return {"images": [[Image.fromarray(frames[0])]]}
    about = [blanks.metadata(_SIZE)]
    return {"videos": [frames], "video_metadata": about, "do_sample_frames": False}
