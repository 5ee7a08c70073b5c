"""From conversations to a model's inputs, by the Hugging Face processor."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.huggingface import Modality, chats
from portproof.adapters.huggingface.chats import Messages

#: The names under which processors give an encoder its input.
_VALUES: dict[Modality, tuple[str, ...]] = {
    "image": ("pixel_values", "pixel_values_images", "image_patches", "flattened_patches"),
    "video": ("pixel_values_videos", "pixel_values"),
    "audio": ("input_features", "input_values", "audio_input_features", "audio_values"),
}


def inputs(processor: Any, requests: Sequence[Messages], **options: Any) -> dict[str, Any]:
    """For one batch, padded on the left. Each video is decoded, and has its `metadata` with it."""
    if metadata := [part["metadata"] for part in chats.parts(requests) if "metadata" in part]:
        options["video_metadata"] = metadata
    if len(requests) > 1:
        processor.tokenizer.padding_side = "left"
        options["text_kwargs"] = {"padding": True}
    made = processor.apply_chat_template(
        list(requests),
        add_generation_prompt=True,
        tokenize=True,
        return_dict=True,
        return_tensors="pt",
        processor_kwargs=options,
    )
    return {name: value for name, value in made.items() if name not in ("video_metadata", "labels")}


def values(made: Mapping[str, Any], modality: Modality) -> Any:
    """The encoder's input, among the inputs for one item."""
    names = [name for name in _VALUES[modality] if made.get(name) is not None]
    if not names:
        raise LookupError(f"the processor gives no {_VALUES[modality][0]}, but {', '.join(made)}")
    found = made[names[0]]
    return found[0] if isinstance(found, list) and len(found) == 1 else found


def placed(made: Mapping[str, Any], model: Any) -> dict[str, Any]:
    """The inputs on the model's device, and its pixels and features in the model's dtype."""
    import torch

    def place(name: str, value: Any) -> Any:
        if not isinstance(value, torch.Tensor):
            return value
        is_values = value.is_floating_point() and any(name in names for names in _VALUES.values())
        return value.to(model.device, model.dtype if is_values else value.dtype)

    return {name: place(name, value) for name, value in made.items()}
