"""Shows that a checkpoint's answer depends on its media. If it did not, any port would pass."""

from __future__ import annotations

from typing import Any

import numpy as np
from PIL import Image

from portproof.adapters.huggingface import Modality, blanks, chats, forward, prompting

#: The least that other media must move a logprob by. Two right stacks differ by a tenth of it.
LEAST = 3e-3
_SIZE = (4, 60, 90)


def movements(processor: Any, model: Any, modality: Modality) -> tuple[float, float]:
    """How far the next token's logprobs move for the same item again, and for another like it."""
    one, again, other = (_logprobs(processor, model, modality, seed) for seed in (0, 0, 1))
    return float((one - again).abs().max()), float((one - other).abs().max())


def _logprobs(processor: Any, model: Any, modality: Modality, seed: int) -> Any:
    made = prompting.inputs(processor, [chats.alone(_item(processor, modality, seed))])
    return forward.logprobs(model, made, [], 1)


def _item(processor: Any, modality: Modality, seed: int) -> chats.Part:
    random = np.random.default_rng(seed)
    if modality == "audio":
        part = getattr(processor, "feature_extractor", None) or processor.audio_processor
        samples = 2 * getattr(part, "sampling_rate", 16_000)
        tone = np.sin(np.arange(samples) * (0.1 + seed)) + random.normal(0, 0.1, samples)
        return {"type": modality, modality: (0.3 * tone).astype(np.float32)}
    frames = (random.integers(0, 128, (*_SIZE, 3)) + np.array([127, 0, 0]) * seed).astype(np.uint8)
    if modality == "image":
        return {"type": modality, modality: Image.fromarray(frames[0])}
    about = {**blanks.metadata(_SIZE), "height": _SIZE[1], "width": _SIZE[2]}
    return {"type": modality, modality: frames, "metadata": about}
