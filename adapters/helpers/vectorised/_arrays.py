"""The axes of the arrays that each op of the port takes."""

from __future__ import annotations

import functools
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.shapes import solved

_DRAFTS = {"batch_slots": "B", "draft_ids": "S D", "draft_lengths": "S"}
_STEPS = {"step_ids": "B W L", "parent_ids": "B W L", "end_ids": "B"}
_SCORED = {"lengths": "B W", "cum_log_probs": "B W", "prompt_lengths length_penalties": "B"}
_FINISHED = {
    "cum_log_probs": "B W",
    "finished_ids finished_log_probs": "B 2W L",
    "finished_lengths finished_cum_log_probs finished_scores": "B 2W",
    "finished_counts done": "B",
}
_AXES = {
    "accept_draft_ids": {**_DRAFTS, "target_ids": "S D+1", "end_ids": "S"},
    "accept_draft_logits": {
        **_DRAFTS,
        "draft_probs": "S D V",
        "target_probs": "S D+1 V",
        "accept_draws": "S D",
        "sample_draws": "S",
    },
    "accept_draft_paths": {**_DRAFTS, "target_ids": "S D+1", "paths": "S P K", "end_ids": "S"},
    "backtrack_beams": {**_STEPS, "lengths": "B"},
    "beam_score": _SCORED,
    "beam_step": {"log_probs": "B W V", "cum_log_probs": "B W", "end_ids": "B"},
    "copy_beam_hypotheses": {**_FINISHED, "min_scores": "B"},
    "gather_tree": {**_STEPS, **_SCORED, **_FINISHED, "step_log_probs": "B W L"},
    "image_attention_mask": {"is_image": "B S"},
    "load_code_tables": {"audio_tables": "Q Va H", "text_table": "Vt H"},
    "merge_multimodal": {"text_embeds": "B S H", "token_types": "B S", "item": "N H"},
    "mrope_positions": {"token_types": "B S"},
}


def refusing_malformed(op: str, function: Function) -> Function:
    """`function`, raising `ValueError` first if its arrays' shapes are not the op's."""
    if op not in _AXES:
        return function
    axes = {name: form.split() for names, form in _AXES[op].items() for name in names.split()}

    # A server calls with the same few shapes, and a benchmark times this check too.
    @functools.lru_cache(maxsize=64)
    def require(*named: tuple[str, tuple[int, ...]]) -> None:
        solved(axes, dict(named))

    def checked(**arguments: Any) -> Any:
        shapes = [(name, v.shape) for name, v in arguments.items() if hasattr(v, "shape")]
        for item in arguments.get("items") or ():
            require(*shapes, ("item", item.shape))
        require(*shapes)
        return function(**arguments)

    return checked
