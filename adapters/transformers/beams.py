"""The scores that beam search gives to finished beams."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.beams import EACH_BEAM, each_beam
from portproof.adapters.helpers.stand_in import partly
from portproof.adapters.signals import Missing, ran_on
from portproof.adapters.transformers import BACKEND

_LONGEST = 2**20


def _too_long(arguments: Mapping[str, Any]) -> str | None:
    if arguments["lengths"].max() > _LONGEST:
        return f"this entry builds the beams, so they are {_LONGEST:,} tokens at most"
    return None


def _by_scorer(scorer: Any, device: str) -> Any:
    """Up to 4.49, `BeamSearchScorer.finalize` scores the beams that are still open."""
    import torch

    takes_prompt = "decoder_prompt_len" in inspect.signature(scorer.finalize).parameters

    def score(cum_log_prob: float, length: int, prompt_length: int, length_penalty: float) -> Any:
        # It takes no fewer than two beams.
        return scorer(1, 2, device, length_penalty).finalize(
            torch.zeros((2, length), dtype=torch.long, device=device),
            torch.full((2,), cum_log_prob, device=device),
            None,
            None,
            max_length=length,
            **({"decoder_prompt_len": prompt_length} if takes_prompt else {}),
        )["sequence_scores"]

    return score


def _by_update(update: Any, device: str) -> Any:
    """From 4.50, a method of the model scores the beams that its last token finished."""
    import torch
    from transformers import GenerationMixin

    names = inspect.signature(update).parameters
    needed = [name for name, p in names.items() if p.default is p.empty][1:]
    model = partly(GenerationMixin)
    ids = torch.zeros((1, 1, 1), dtype=torch.long, device=device)
    yes = torch.ones((1, 1), dtype=torch.bool, device=device)

    def score(cum_log_prob: float, length: int, prompt_length: int, length_penalty: float) -> Any:
        arguments = {
            "sequences": ids,
            "topk_running_sequences": ids,
            "beam_scores": torch.full((1, 1), -torch.inf, device=device),
            "topk_log_probs": torch.full((1, 1), cum_log_prob, device=device),
            "beam_indices": ids,
            "topk_running_beam_indices": ids,
            "is_early_stop_heuristic_unsatisfied": yes,
            "is_sent_finished": ~yes,
            "next_token_hits_stopping_criteria": yes,
            "top_num_beam_mask": yes[0],
            "num_beams": 1,
            "cur_len": length - 1,
            "decoder_prompt_len": prompt_length,
            "length_penalty": length_penalty,
            "early_stopping": False,
        }
        if new := [name for name in needed if name not in arguments]:
            raise Missing(f"this release takes {new[0]!r}, which the adapter does not give")
        return update(model, **{k: v for k, v in arguments.items() if k in names})[1]

    return score


@BACKEND.entry(
    "beam_score",
    "default",
    "transformers.generation.utils:GenerationMixin._update_finished_beams",
    "transformers.generation.beam_search:BeamSearchScorer",
    cap=_too_long,
    supplies=EACH_BEAM,
)
def _beam_score(upstream: Any, device: str) -> Function:
    score = (_by_scorer if inspect.isclass(upstream) else _by_update)(upstream, device)

    def as_number(*beam: Any) -> float:
        found = score(*beam)
        ran_on("gpu" if found.is_cuda else "cpu")
        return float(found)

    return each_beam(as_number)
