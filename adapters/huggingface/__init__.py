"""What a worker needs to count the tokens of any model that `--model` names.

Only this file is imported where there is no transformers: it defines what a port's `use_model`
hook is given.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

Modality = Literal["image", "video", "audio"]
#: The files that hold a model's settings. Only the first must be there.
FILES = (
    "config.json",
    "preprocessor_config.json",
    "video_preprocessor_config.json",
    "processor_config.json",
)
#: The files of which any one holds a tokenizer's vocabulary.
VOCABULARIES = ("tokenizer.json", "tokenizer.model", "vocab.json")
#: The arguments of each modality's op, `image_tokens` and so on.
AXES: dict[Modality, tuple[str, ...]] = {
    "image": ("height", "width"),
    "video": ("num_frames", "height", "width"),
    "audio": ("num_samples",),
}


@dataclass(frozen=True)
class Model:
    """One model, and the settings that its counts are judged by."""

    #: As `--model` gave it.
    name: str
    #: transformers' name for the family, such as "qwen2_vl".
    model_type: str
    #: The contents of its JSON config files, by file name. Empty for class defaults.
    files: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: Where the files are, for a folder or a hub id.
    folder: str | None = None
    #: Whether Python files in the folder may be run.
    remote_code: bool = False
    #: The settings in force, defaults included, under "image", "video", "audio" and "processor".
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: For a `model_type`: by modality, how the publisher's release set up its processor. Another
    #: release gets the same, so that a change in class defaults is not taken for a disagreement.
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    #: The folder of its tiny checkpoint, for a backend that offers an op which runs it.
    checkpoint: str | None = None
    #: From `--engine-arg`. The reference's processor gets its "mm_processor_kwargs" too.
    engine_args: Mapping[str, Any] = field(default_factory=dict)

    def __str__(self) -> str:
        return self.name


def for_port(spec: Mapping[str, Any]) -> Model:
    """The model that the host has described."""
    return Model(**spec)
