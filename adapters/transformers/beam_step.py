"""The three methods with which `generate` takes a step of beam search."""

from __future__ import annotations

import inspect
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.transformers import BACKEND

_ADDS = "the adapter adds each beam's score to its log-probs, as one line of `_beam_search` does"
_MIXIN = "transformers.generation.utils:GenerationMixin"


def _call(method: Any, state: dict[str, Any]) -> Any:
    """Releases differ in which of `_beam_search`'s variables each method takes."""
    return method(
        **{name: state[name] for name in state.keys() & inspect.signature(method).parameters}
    )


@BACKEND.entry(
    "beam_step",
    "default",
    f"{_MIXIN}._get_top_k_continuations",
    absent="<4.50",
    arrays="torch",
    note=_ADDS,
    supplies=copies(_ADDS),
)
def _beam_step(top_k: Any, device: str) -> Function:
    import torch

    model = resolve(_MIXIN)()

    def beam_step(log_probs: Any, cum_log_probs: Any, end_ids: Any) -> Any:
        requests, width, vocabulary = log_probs.shape
        places = torch.arange(2 * width, device=log_probs.device)
        # A sequence is its beam's number, and then room for the new token.
        beams = places[None, :width, None].repeat(requests, 1, 2)
        none = torch.zeros_like(cum_log_probs, dtype=torch.bool)
        state = {
            "accumulated_log_probs": (log_probs + cum_log_probs[:, :, None]).flatten(1),
            "running_sequences": beams,
            "running_beam_indices": beams.clone(),
            "sequences": beams,
            "beam_indices": beams,
            "beam_scores": torch.full_like(cum_log_probs, -1e9),
            "is_sent_finished": none,
            "is_early_stop_heuristic_unsatisfied": ~none[:, :1],
            "top_num_beam_mask": places < width,
            "cur_len": 1,
            "decoder_prompt_len": 1,
            "do_sample": False,
            "beams_to_keep": 2 * width,
            "num_beams": width,
            "vocab_size": vocabulary,
            "batch_size": requests,
            "length_penalty": 0.0,
            "early_stopping": False,
        }
        names = "topk_log_probs", "topk_running_sequences", "topk_running_beam_indices"
        state.update(zip(names, _call(top_k.__get__(model), state), strict=True))
        tokens = state["topk_running_sequences"][:, :, 1]
        state["next_token_hits_stopping_criteria"] = tokens == end_ids[:, None]
        live, scores, _ = _call(model._get_running_beams_for_next_iteration, state)
        ended, their_scores, _, is_ended = _call(model._update_finished_beams, state)
        finished = torch.full_like(scores, -torch.inf).scatter_reduce(
            1, ended[:, :, 0], their_scores.where(is_ended, -torch.inf), "amax"
        )
        return live[:, :, 1], live[:, :, 0], scores, finished

    return beam_step
