"""SGLang's Triton kernels that verify a draft, which are interpreted where there is no GPU.

Both take a tree whose root is the last token of the step before; here each tree is a chain. They
write a token for each accepted node into `predicts`, and list those nodes in `accept_index`.
"""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function, Prepared
from portproof.adapters.helpers.drafts import within
from portproof.adapters.helpers.supplies import blocks_graphs, copies
from portproof.adapters.sglang import BACKEND

_KERNELS = "sglang.kernels.ops.speculative"
#: The most steps of a kernel's loops that the interpreter is given in one call, at about 1 ms each.
_MOST_GREEDY, _MOST_SAMPLED = 60, 120
_GATHERS = copies("gathers the requests' slots")


def _too_large(arguments: Mapping[str, Any]) -> str | None:
    lengths = arguments["draft_lengths"][arguments["batch_slots"]]
    steps, most = int((lengths + 2).sum()), _MOST_GREEDY
    if "target_probs" in arguments:
        blocks = math.ceil(arguments["target_probs"].shape[2] / 4096)
        steps, most = steps + 4 * len(lengths) * blocks, _MOST_SAMPLED
    if os.environ.get("TRITON_INTERPRET") == "1" and steps > most:
        return "too large for Triton's interpreter"
    return None


def _meets_an_end_id(arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    targets = arguments["target_ids"][slots]
    counted = within(arguments["draft_lengths"][slots] + 1, targets.shape[1])
    if (counted & (targets == arguments["end_ids"][slots, None])).any():
        return "it takes no end id: upstream cuts at one in a later step"
    return None


def _has_a_placeholder(arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    drafts = arguments["draft_ids"][slots]
    if (within(arguments["draft_lengths"][slots], drafts.shape[1]) & (drafts < 0)).any():
        return "SGLang's drafts hold no placeholders"
    return None


class _Chains:
    """The kernels' first arguments, for drafts of which `lengths` tokens count."""

    def __init__(self, drafts: Any, lengths: Any) -> None:
        import torch

        candidates = torch.nn.functional.pad(drafts.long(), (1, 0))
        nodes = torch.arange(candidates.numel(), device=drafts.device).reshape(candidates.shape)
        children = torch.where(within(lengths, nodes.shape[1]), nodes[0] + 1, -1)
        self.predicts = torch.full_like(nodes, -1, dtype=torch.int32).flatten()
        self.accepted = torch.full_like(nodes, -1, dtype=torch.int32)
        self.counts = torch.zeros_like(lengths, dtype=torch.int32)
        outputs = self.predicts, self.accepted, self.counts
        self.arguments = (*outputs, candidates, nodes, children, torch.full_like(nodes, -1))

    def result(self) -> tuple[Any, Any]:
        return self.predicts[self.accepted], self.counts + 1


@BACKEND.entry(
    "accept_draft_ids",
    "triton",
    f"{_KERNELS}.spec_tree:verify_tree_greedy_triton",
    arrays="torch",
    unsupported=_meets_an_end_id,
    cap=_too_large,
    supplies=_GATHERS,
    limit=200,
    note="SGLang runs this kernel on Intel's GPUs, and one in CUDA on NVIDIA's",
)
def _greedy(verify: Any, device: str) -> Prepared:
    def prepare(
        draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
    ) -> Function:
        chains = _Chains(draft_ids[batch_slots], draft_lengths[batch_slots])
        targets = target_ids[batch_slots].long().contiguous()

        def call() -> Any:
            verify(*chains.arguments, targets)
            return chains.result

        return call

    return Prepared(prepare)


@BACKEND.entry(
    "accept_draft_logits",
    "triton",
    f"{_KERNELS}.reject_sampling:chain_speculative_sampling_triton",
    arrays="torch",
    unsupported=_has_a_placeholder,
    cap=_too_large,
    supplies=_GATHERS | blocks_graphs("reads the drafts' lengths"),
    limit=200,
    timed=False,
    note="called once for each length of draft in the batch, on tables in float32",
)
def _sampled(sample: Any, device: str) -> Function:
    def accept_draft_logits(
        draft_ids: Any,
        draft_lengths: Any,
        draft_probs: Any,
        target_probs: Any,
        accept_draws: Any,
        sample_draws: Any,
        batch_slots: Any,
    ) -> Any:
        lengths = draft_lengths[batch_slots]
        ids = lengths.new_full((len(lengths), draft_ids.shape[1] + 1), -1)
        counts = lengths.new_zeros(len(lengths))
        for n in lengths.unique().tolist():
            alike = lengths == n
            slots = batch_slots[alike]
            chains = _Chains(draft_ids[slots, :n], lengths[alike])
            sample(
                *chains.arguments,
                accept_draws[slots],
                sample_draws[slots],
                target_probs[slots].float(),
                draft_probs[slots].float(),
                threshold_single=1.0,
                threshold_acc=1.0,
                deterministic=True,
            )
            ids[alike, : n + 1], counts[alike] = chains.result()
        return ids, counts

    return accept_draft_logits
