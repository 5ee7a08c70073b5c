"""From a conversation to the request that `tensorrt_llm.LLM` is given."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.tensorrt_llm._inputs import INPUTS, Inputs

#: A prompt, and the settings of `SamplingParams` that bear on its ids.
Request = tuple[dict[str, Any], dict[str, Any]]


class Requests:
    """For one tiny checkpoint, and the `mm_processor_kwargs` of each request."""

    def __init__(self, folder: str, options: Mapping[str, Any]) -> None:
        self.options = dict(options)
        self.inputs = Inputs(folder)
        self._templates = resolve("transformers:AutoProcessor").from_pretrained(
            folder, use_fast=True
        )

    def by_the_api(self, messages: Messages) -> Request:
        """A user of the Python API fills in the chat template, and calls TensorRT-LLM's loaders."""
        text = self._templates.apply_chat_template(messages, add_generation_prompt=True)
        prompt: dict[str, Any] = {"prompt": text, "mm_processor_kwargs": self.options}
        for part in chats.parts(messages):
            media = prompt.setdefault("multi_modal_data", {})
            media.setdefault(part["type"], []).append(_loaded(part))
        start = self._templates.tokenizer.bos_token
        return prompt, {"add_special_tokens": not (start and text.startswith(start))}

    def by_the_server(self, messages: Messages) -> Request:
        """The steps that `trtllm-serve` takes with a chat request."""
        parse = resolve("tensorrt_llm.serve.chat_utils:parse_chat_messages_coroutines")
        turns, loading, counts = parse(chats.with_parts(messages, _as_url), self.inputs.config)
        media = asyncio.run(loading)
        text = resolve(f"{INPUTS}.utils:apply_chat_template")(
            model_type=self.inputs.model_type,
            tokenizer=self.inputs.tokenizer,
            processor=self._templates,
            conversation=turns,
            add_generation_prompt=True,
            mm_placeholder_counts=counts,
        )
        prompt = {"prompt": text, **({"multi_modal_data": media} if media else {})}
        return prompt, {"add_special_tokens": False}


def _loaded(part: Part) -> Any:
    """Its loader of videos must be told how many frames to take, and is told to take them all."""
    load = resolve(f"{INPUTS}:load_{part['type']}")
    if part["type"] != "video":
        return load(part["path"])
    cv2 = resolve("cv2:")
    return load(part["path"], int(cv2.VideoCapture(part["path"]).get(cv2.CAP_PROP_FRAME_COUNT)))


def _as_url(part: Part) -> Part:
    kind = f"{part['type']}_url"
    return {"type": kind, kind: {"url": part["path"]}}
