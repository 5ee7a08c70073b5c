"""The key by which vLLM's beam search sorts its beams."""

from __future__ import annotations

import inspect
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.beams import EACH_BEAM, each_beam
from portproof.adapters.vllm import BACKEND

_UTILS = "vllm.entrypoints.generate.beam_search.utils"


@BACKEND.entry(
    "beam_score", "default", f"{_UTILS}:create_sort_beams_key_function", supplies=EACH_BEAM
)
def _beam_score(make_key: Any, device: str) -> Function:
    beam = resolve(f"{_UTILS}:BeamSearchSequence")
    # No beam here ends with the end id, which 0.30 would leave out of its length.
    extra = {"eos_token_id": -1} if "eos_token_id" in inspect.signature(make_key).parameters else {}

    def score(cum_log_prob: float, length: int, prompt_length: int, length_penalty: float) -> Any:
        # Ranges stand for the lists, whose lengths alone matter.
        sequence = beam(
            orig_prompt={"type": "token", "prompt_token_ids": range(prompt_length)},
            tokens=range(length),
            logprobs=range(length - prompt_length),
            cum_logprob=cum_log_prob,
        )
        return make_key(length_penalty=length_penalty, **extra)(sequence)

    return each_beam(score)
