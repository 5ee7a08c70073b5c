"""Refusing malformed arrays, for Portproof's own ports and kernels."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from portproof.adapters.backend import Function

Shape = tuple[int, ...]
Shapes = dict[str, Shape]


def _all(shape: Shape, names: str) -> Shapes:
    return dict.fromkeys(names.split(), shape)


def _finished(b: int, w: int, length: int) -> Shapes:
    return {
        **_all((b, 2 * w, length), "finished_ids finished_log_probs"),
        **_all((b, 2 * w), "finished_lengths finished_cum_log_probs finished_scores"),
        **_all((b, w), "cum_log_probs"),
        **_all((b,), "finished_counts done"),
    }


#: For each op: the arguments whose axes give the sizes, and from those the other shapes.
_RULES: dict[str, tuple[dict[str, int], Callable[..., Shapes]]] = {
    "accept_draft_ids": (
        {"draft_ids": 2, "batch_slots": 1},
        lambda s, d, b: {"target_ids": (s, d + 1), **_all((s,), "draft_lengths end_ids")},
    ),
    "accept_draft_logits": (
        {"draft_probs": 3, "batch_slots": 1},
        lambda s, d, v, b: {
            "target_probs": (s, d + 1, v),
            **_all((s, d), "draft_ids accept_draws"),
            **_all((s,), "draft_lengths sample_draws"),
        },
    ),
    "accept_draft_paths": (
        {"target_ids": 2, "paths": 3, "batch_slots": 1},
        lambda s, n, _, p, k, b: {"draft_ids": (s, n - 1), "paths": (s, p, k), "end_ids": (s,)},
    ),
    "backtrack_beams": (
        {"step_ids": 3},
        lambda b, w, n: {"parent_ids": (b, w, n), **_all((b,), "lengths end_ids")},
    ),
    "beam_score": (
        {"lengths": 2},
        lambda b, w: {"cum_log_probs": (b, w), **_all((b,), "prompt_lengths length_penalties")},
    ),
    "beam_step": ({"log_probs": 3}, lambda b, w, v: {"cum_log_probs": (b, w), "end_ids": (b,)}),
    "copy_beam_hypotheses": (
        {"finished_ids": 3},
        lambda b, pool, n: {**_finished(b, pool // 2, n), "min_scores": (b,)},
    ),
    "gather_tree": (
        {"step_ids": 3},
        lambda b, w, n: {
            **_finished(b, w, n),
            **_all((b, w, n), "parent_ids step_log_probs"),
            **_all((b, w), "lengths"),
            **_all((b,), "prompt_lengths end_ids length_penalties"),
        },
    ),
    "image_attention_mask": ({"is_image": 2}, lambda b, s: {}),
    "load_code_tables": (
        {"audio_tables": 3, "text_table": 2},
        lambda q, a, h, t, _: {"text_table": (t, h)},
    ),
    "merge_multimodal": (
        {"text_embeds": 3},
        lambda b, s, h: {"token_types": (b, s), "a row": (h,)},
    ),
    "mrope_positions": ({"token_types": 2}, lambda b, s: {}),
}


def refusing_malformed(op: str, function: Function) -> Function:
    """`function`, raising `ValueError` first if its arrays' shapes are not the op's."""
    if op not in _RULES:
        return function
    ranks, others = _RULES[op]

    # A server calls with the same few shapes, and a benchmark times this check too.
    @functools.lru_cache(maxsize=64)
    def require(*named: tuple[str, Shape]) -> None:
        shapes = dict(named)
        for name, rank in ranks.items():
            if len(shapes[name]) != rank:
                raise ValueError(f"{name} must have {rank} axes, not {len(shapes[name])}")
        sizes = [size for name in ranks for size in shapes[name]]
        for name, wanted in others(*sizes).items():
            if shapes.get(name, wanted) != wanted:
                raise ValueError(f"{name} must be {list(wanted)}, not {list(shapes[name])}")

    def checked(**arguments: Any) -> Any:
        shapes = [(name, v.shape) for name, v in arguments.items() if hasattr(v, "shape")]
        for item in arguments.get("items") or ():
            require(*shapes, ("a row", item.shape[1:]))
        require(*shapes)
        return function(**arguments)

    return checked
