"""The score by which SGLang's beam search ranks its finished beams."""

from __future__ import annotations

from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.beams import EACH_BEAM, each_beam
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.sglang import BACKEND


@BACKEND.entry(
    "beam_score",
    "default",
    "sglang.srt.beam_search.beam_group:BeamGroup.beam_score",
    supplies=EACH_BEAM
    | {"leaves-out-the-prompt": "subtracts the prompt, as SGLang counts only new tokens"},
)
def _beam_score(score: Any, device: str) -> Function:
    return each_beam(
        lambda cum_log_prob, length, prompt_length, length_penalty: score(
            StandIn(length_penalty=length_penalty), cum_log_prob, length - prompt_length
        )
    )
