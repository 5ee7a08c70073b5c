"""The choice of live and finished beams in one step of SGLang's beam search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.supplies import blocks_graphs, copies, one_by_one
from portproof.adapters.sglang import BACKEND

_PICKS = "the adapter picks each beam's best 2W tokens, one request at a time, as the engine does"


def _too_few_tokens(arguments: Mapping[str, Any]) -> str | None:
    _, width, vocabulary = arguments["log_probs"].shape
    return "it needs 2W tokens for each beam" if vocabulary < 2 * width else None


@BACKEND.entry(
    "beam_step",
    "default",
    "sglang.srt.beam_search.joint_select:joint_select",
    arrays="torch",
    unsupported=_too_few_tokens,
    supplies=copies(_PICKS) | one_by_one(_PICKS) | blocks_graphs(_PICKS),
)
def _beam_step(select: Any, device: str) -> Function:
    import torch

    def one_request(log_probs: Any, cum_log_probs: Any, end_id: Any) -> Any:
        width = len(log_probs)
        chosen = select(cum_log_probs, *log_probs.topk(2 * width), end_id[None], width)
        ended, finished = slice(chosen.num_finished), torch.full_like(cum_log_probs, -torch.inf)
        finished[chosen.fin_parent_idx[ended]] = chosen.fin_cum_logprobs[ended]
        return chosen.next_tokens, chosen.parent_idx, chosen.new_cum_logprobs, finished

    def beam_step(log_probs: Any, cum_log_probs: Any, end_ids: Any) -> Any:
        found = map(one_request, log_probs, cum_log_probs, end_ids)
        return [torch.stack(part) for part in zip(*found, strict=True)]

    return beam_step
