"""What a family's tiny checkpoint needs beyond the rules, as data. One not listed needs nothing."""

from __future__ import annotations

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from portproof.adapters.huggingface import Model, building


@dataclass(frozen=True)
class Needs:
    #: Settings that released checkpoints have and class defaults lack: in the config, in the image
    #: processor or feature extractor, and in the processor. A user's own folder gets none of them.
    config: Mapping[str, Any] = field(default_factory=dict)
    preprocessor: Mapping[str, Any] = field(default_factory=dict)
    processor: Mapping[str, Any] = field(default_factory=dict)
    #: What is laid over the config once it has shrunk.
    shrunk: Mapping[str, Any] = field(default_factory=dict)
    #: By modality, what the chat template writes for an item, and what it starts with.
    markers: Mapping[str, str] = field(default_factory=dict)
    start: str = ""
    #: A whole template, for a model that does not chat.
    template: str | None = None
    #: Special tokens that engines look up, and the tokens of the config's ids.
    spelled: Sequence[str] = ()
    ids: Mapping[str, str] = field(default_factory=dict)
    #: Patterns in the names of weights as transformers saves them, and their released forms.
    renamed: Mapping[str, str] = field(default_factory=dict)
    #: The modalities that the checkpoint does not take, each with the reason.
    left_out: Mapping[str, str] = field(default_factory=dict)
    #: Why the family has no tiny checkpoint.
    unbuilt: str | None = None

    def applied_to(self, model: Model) -> Model:
        """The bundled settings of a released checkpoint win."""
        ours = {
            building.CONFIG: self.config,
            building.PREPROCESSOR: self.preprocessor,
            building.PROCESSOR: self.processor,
        }
        return dataclasses.replace(model, files=building.merged(ours, model.files))


#: How families spell the tokens of ids that no processor names.
SPELLINGS: dict[str, Sequence[str]] = {
    "vision_start_token_id": ("<|vision_start|>", "<|vision_bos|>"),
    "vision_end_token_id": ("<|vision_end|>", "<|vision_eos|>"),
}


def _rope(*sections: int, **more: Any) -> dict[str, Any]:
    rope = {"rope_type": "default", "rope_theta": 1e6, "mrope_section": list(sections), **more}
    return {"rope_parameters": rope}


_QWEN_VL = Needs(
    markers={
        "image": "<|vision_start|><|image_pad|><|vision_end|>",
        "video": "<|vision_start|><|video_pad|><|vision_end|>",
    },
    spelled=["<|vision_start|>", "<|vision_end|>"],
)
_GEMMA3 = Needs(shrunk={"text_config": {"sliding_window": 272}}, start="<s>")

#: By `model_type`.
FAMILIES: dict[str, Needs] = {
    "gemma3": _GEMMA3,
    "qwen2_5_vl": replace(
        _QWEN_VL,
        config={
            "text_config": _rope(16, 24, 24),
            "vision_config": {"hidden_size": 1280, "out_hidden_size": 8192},
        },
    ),
    "qwen2_vl": replace(
        _QWEN_VL, config={"text_config": _rope(16, 24, 24), "vision_config": {"hidden_size": 8192}}
    ),
}


def needs(model_type: str) -> Needs:
    return FAMILIES.get(model_type, Needs())
