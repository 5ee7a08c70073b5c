"""A model's tiny checkpoint in SGLang's engine: its prompt ids, encoder's inputs and answers."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Sequence
from typing import Any

from portproof.adapters.helpers.forking import Stack
from portproof.adapters.huggingface import engines
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.huggingface.entries import Current
from portproof.adapters.sglang import BACKEND, engine
from portproof.adapters.sglang.engine import families
from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.versions import in_range

RELEASES = ">=1.0.1"
NOTE = "without a GPU, SGLang's own torch code stood in for its kernels, which are not checked"


class Engines(engines.Engines):
    stack = Stack("SGLang", engine.__name__, engine.environment)

    def require(self, method: str) -> None:
        if not in_range(importlib.metadata.version("sglang"), RELEASES):
            raise NotOffered(f"SGLang's engine is checked in releases {RELEASES}")
        for name in {"mm_processor_kwargs", "mm_process_config"} & set(self.model.engine_args):
            raise CannotCheck(f"--engine-arg {name} cannot reach both SGLang and the reference")
        if why := families.gap(self.folder):
            raise NotOffered(why)
        if method == "beams" and self.model.model_type == "gemma3":
            raise NotOffered("SGLang has no beam search for a model with a sliding window's cache")
        if method == "beams" and self.model.engine_args.get("page_size", 1) != 1:
            raise NotOffered("SGLang's beam search needs a page size of 1")

    def declines(self, modality: str, count: int) -> str | None:
        if modality == "video" and not self.engine().about["decodes_video"]:
            return "SGLang needs FFmpeg's shared libraries, or decord, to read a video"
        return None

    def chunked(self, requests: Sequence[Messages], new_tokens: int, chunk_tokens: int) -> Any:
        return self.generate(requests, new_tokens, chunked_prefill_size=chunk_tokens)

    def graphs(self, requests: Sequence[Messages], new_tokens: int) -> Any:
        return self.generate(requests, new_tokens, disable_cuda_graph=False)


_current = Current(lambda model: model, ())
BACKEND.use_model = _current.use
_FACETS = ("chunked", "cached", "beams", "prompt_logprobs", "bfloat16", "graphs")
engines.bind(BACKEND, Engines, _current, _FACETS, NOTE)
