"""vLLM's two rejection samplers: the first model runner's, and the newer runner's.

Both are Triton kernels, which are interpreted where there is no GPU. They take the requests' rows
packed end to end. All packing is done in `prepare`, so that only upstream's call is timed.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, Prepared, resolve
from portproof.adapters.helpers.drafts import LARGEST_VOCABULARY, one_hot_logits, within
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import blocks_graphs, copies
from portproof.adapters.vllm import BACKEND

_V1 = "vllm.v1.sample.rejection_sampler:rejection_sample"
_V2 = "vllm.v1.worker.gpu.spec_decode.rejection_sampler_utils:rejection_sample"
#: The most programs that the interpreter is given in one call, each taking 5 to 15 ms. Greedy
#: entries get fewer, since many more clauses call them.
_MOST_GREEDY, _MOST_SAMPLED = 40, 300
_PACKS = "the adapter packs the requests' rows into new tensors"
_BONUS = {
    "accept_draft_ids": "this sampler is handed each request's bonus token",
    "accept_draft_logits": "this sampler is handed bonus tokens, which vLLM's random_sample draws",
}


def _meets_an_end_id(arguments: Mapping[str, Any]) -> str | None:
    if "target_ids" not in arguments:
        return None
    slots = arguments["batch_slots"]
    targets = arguments["target_ids"][slots]
    counted = within(arguments["draft_lengths"][slots] + 1, targets.shape[1])
    if (counted & (targets == arguments["end_ids"][slots, None])).any():
        return "it takes no end id: upstream cuts at one in a later step"
    return None


def _too_large(runner: str, arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    rows = arguments["draft_lengths"][slots] + 1
    if greedy := "target_ids" in arguments:
        targets = arguments["target_ids"][slots]
        vocabulary = int(targets[within(rows, targets.shape[1])].max()) + 1
        if vocabulary > LARGEST_VOCABULARY:
            return "the adapter makes logits of the ids, and one lies past any real vocabulary"
    else:
        vocabulary = arguments["target_probs"].shape[2]
    if os.environ.get("TRITON_INTERPRET") != "1":
        return None
    if runner == "v1" and greedy:
        programs = len(slots) + int(rows.sum()) // 8
    else:
        programs = int(rows.sum()) * math.ceil(vocabulary / 8192)
        programs += len(slots) * math.ceil(vocabulary / 1024) * (runner == "v2")
    if programs > (_MOST_GREEDY if greedy else _MOST_SAMPLED):
        return "too large for Triton's interpreter"
    return None


def _runner(runner: str) -> dict[str, Any]:
    """What the entries of one model runner share."""
    return {
        "absent": ">=0.34" if runner == "v1" else None,
        "arrays": "torch",
        "unsupported": _meets_an_end_id,
        "cap": partial(_too_large, runner),
        "limit": 200,
        "supplies": copies(_PACKS) | blocks_graphs(_PACKS),
    }


class _Packed:
    """The requests of a batch, and which of their places count."""

    def __init__(self, draft_ids: Any, draft_lengths: Any, batch_slots: Any) -> None:
        self.slots, self.depth = batch_slots, draft_ids.shape[1]
        self.draft_ids, self.lengths = draft_ids[batch_slots], draft_lengths[batch_slots]
        self.buffer_slots, self.device = len(draft_ids), draft_ids.device
        self.drafted = within(self.lengths, self.depth)
        self.scored = within(self.lengths + 1, self.depth + 1)

    def before_drafts(self, targets: Any) -> Any:
        """The target's entry for each draft token, end to end."""
        return targets[self.slots, :-1][self.drafted]

    def after_drafts(self, targets: Any) -> Any:
        """The target's entry for each request's bonus token."""
        return targets[self.slots, self.lengths]


def _call_v1(
    sample: Function, batch: _Packed, logits: Any, bonus: Any, draft_probs: Any = None
) -> Callable[[], Any]:
    import torch

    greedy = draft_probs is None
    temperature = torch.full((len(bonus),), 0.0 if greedy else 1.0, device=batch.device)
    arguments = {
        "draft_token_ids": batch.draft_ids[batch.drafted],
        "num_draft_tokens": batch.lengths.tolist(),
        "max_spec_len": batch.depth,
        "cu_num_draft_tokens": batch.lengths.cumsum(0, dtype=torch.int32),
        "draft_probs": draft_probs,
        "target_logits": logits,
        "bonus_token_ids": bonus.reshape(-1, 1).int(),
        "sampling_metadata": StandIn(
            all_greedy=greedy, all_random=not greedy, temperature=temperature, generators={}
        ),
    }

    def call() -> Any:
        ids = sample(**arguments)
        # As vLLM's own parse_output does, take all but the placeholders.
        return lambda: (ids, (ids != -1).sum(1))

    return call


@BACKEND.entry(
    "accept_draft_ids", "runner-v1", _V1, note=_BONUS["accept_draft_ids"], **_runner("v1")
)
def _greedy_v1(sample: Function, device: str) -> Prepared:
    def prepare(
        draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
    ) -> Function:
        batch = _Packed(draft_ids, draft_lengths, batch_slots)
        counted = target_ids[batch_slots].masked_fill(~batch.scored, 0)
        logits = one_hot_logits(counted)[:, :-1][batch.drafted]
        return _call_v1(sample, batch, logits, batch.after_drafts(target_ids))

    return Prepared(prepare)


@BACKEND.entry(
    "accept_draft_logits",
    "runner-v1",
    _V1,
    facet="sampled",
    note=_BONUS["accept_draft_logits"],
    **_runner("v1"),
)
def _sampled_v1(sample: Function, device: str) -> Function:
    import torch

    draw = resolve("vllm.v1.sample.ops.topk_topp_sampler:random_sample")

    def sampled(draft_probs: Any, target_probs: Any, seed: int, **drafts: Any) -> Any:
        torch.manual_seed(seed)
        batch = _Packed(**drafts)
        bonus = draw(batch.after_drafts(target_probs).float(), {})
        logits = batch.before_drafts(target_probs).float().log()
        packed = draft_probs[batch.slots][batch.drafted].float()
        return _call_v1(sample, batch, logits, bonus, packed)()

    return sampled


def _call_v2(
    sample: Function, batch: _Packed, logits: Any, draft_logits: Any = None, seed: int = 0
) -> Callable[[], Any]:
    import torch
    from torch.nn.functional import pad

    requests, steps = batch.scored.nonzero(as_tuple=True)
    slots = batch.buffer_slots
    seeds = np.random.default_rng(seed).integers(-(2**63), 2**63, slots)
    temperature = 0.0 if draft_logits is None else 1.0
    if draft_logits is not None and "DraftLogitsCache" in sample.__globals__:
        cache = sample.__globals__["DraftLogitsCache"](
            *draft_logits.shape, dtype=draft_logits.dtype, fill=0, device=batch.device
        )
        cache.values.copy_(draft_logits)
        draft_logits = cache
    return partial(
        sample,
        logits,
        draft_logits,
        # Each request's first input is its last token of the step before, which is never judged.
        draft_sampled=pad(batch.draft_ids, (1, 0))[batch.scored],
        cu_num_logits=pad((batch.lengths + 1).cumsum(0, dtype=torch.int32), (1, 0)),
        pos=steps,
        idx_mapping=batch.slots.contiguous(),
        expanded_idx_mapping=batch.slots[requests],
        expanded_local_pos=steps.int(),
        temperature=torch.full((slots,), temperature, device=batch.device),
        seed=torch.from_numpy(seeds).to(batch.device),
        num_speculative_steps=batch.depth,
    )


@BACKEND.entry("accept_draft_ids", "runner-v2", _V2, **_runner("v2"))
def _greedy_v2(sample: Function, device: str) -> Prepared:

    def prepare(
        draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
    ) -> Function:
        batch = _Packed(draft_ids, draft_lengths, batch_slots)
        return _call_v2(sample, batch, one_hot_logits(target_ids[batch_slots][batch.scored]))

    return Prepared(prepare)


@BACKEND.entry("accept_draft_logits", "runner-v2", _V2, facet="sampled", **_runner("v2"))
def _sampled_v2(sample: Function, device: str) -> Function:

    def sampled(draft_probs: Any, target_probs: Any, seed: int, **drafts: Any) -> Any:
        batch = _Packed(**drafts)
        logits = target_probs[batch.slots][batch.scored].float().log()
        return _call_v2(sample, batch, logits, draft_probs.float().log(), seed)()

    return sampled
