"""A model's tiny checkpoint in vLLM's engine: its prompt ids, encoder's inputs and answers."""

from __future__ import annotations

import importlib.metadata
from collections.abc import Sequence
from typing import Any

from portproof.adapters.helpers.forking import Stack
from portproof.adapters.huggingface import engines
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.signals import NotOffered
from portproof.adapters.vllm import BACKEND, engine, models
from portproof.adapters.vllm.engine import families

#: The first release whose engine runs on the platform plugin.
FIRST = (0, 30)
NOTE = "without a GPU, stand-ins in torch ran for vLLM's compiled kernels, which are not checked"
_OWN = {"VLLM_ENABLE_V1_MULTIPROCESSING": "0", "VLLM_LOGGING_LEVEL": "WARNING"}


class Engines(engines.Engines):
    stack = Stack("vLLM", engine.__name__, lambda device: {**_OWN, **engine.environment(device)})

    def require(self, method: str) -> None:
        version = importlib.metadata.version("vllm")
        if tuple(map(int, version.split(".")[:2])) < FIRST:
            raise NotOffered("vLLM's engine is checked from release {}.{} on".format(*FIRST))
        if why := families.gap(self.model.model_type, self.device, method):
            raise NotOffered(why)

    def declines(self, modality: str, count: int) -> str | None:
        if count > (most := self.engine().about["limits"].get(modality, 0)):
            return f"vLLM takes {most or 'no'} {modality} in a request for this model"
        reading = (self.model.engine_args.get("media_io_kwargs") or {}).get(modality, ())
        if changed := [name for name in reading if not name.endswith("backend")]:
            return f"the reference cannot follow media_io_kwargs.{modality}.{changed[0]}"
        return None

    def differs_by_convention(self, part: Part) -> str | None:
        return families.differs_by_convention(self.model.model_type, part)

    def chunked(self, requests: Sequence[Messages], new_tokens: int, chunk_tokens: int) -> Any:
        """vLLM refuses a step that is too small for an item which it may not cut."""
        tokens = max(chunk_tokens, self.engine().about["least_step"])
        return self.generate(requests, new_tokens, max_num_batched_tokens=tokens)

    def speculative(self, requests: Sequence[Messages], new_tokens: int, draft_tokens: int) -> Any:
        ngrams = {"method": "ngram", "prompt_lookup_min": 1, "prompt_lookup_max": 3}
        config = {**ngrams, "num_speculative_tokens": draft_tokens}
        return self.generate(requests, new_tokens, speculative_config=config)

    def graphs(self, requests: Sequence[Messages], new_tokens: int) -> Any:
        return self.generate(requests, new_tokens, enforce_eager=False)


_FACETS = ("chunked", "cached", "speculative", "beams", "prompt_logprobs", "bfloat16", "graphs")
engines.bind(BACKEND, Engines, models.current, _FACETS, NOTE)
