"""TensorRT-LLM's draft acceptance in Python. Each function takes one request, or one tree."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.drafts import greedy_limits, one_hot_logits, within
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.signals import CannotCheck
from portproof.adapters.tensorrt_llm import BACKEND, OUTSIDE_1_0_TO_1_2
from portproof.adapters.tensorrt_llm._upstream import ONE_REQUEST_AT_A_TIME, supply_the_sampler

_EXECUTOR = "tensorrt_llm._torch.pyexecutor"
_REJECTED = [
    f"{_EXECUTOR}.{module}:get_rejected_indices"
    for module in ("sampler.ops.vanilla", "sampler.sampling_utils", "sampling_utils", "sampler")
]


def _on_a_path(paths: Any, nodes: int) -> Any:
    used = paths.new_zeros((len(paths), nodes + 1)).scatter_(1, paths.flatten(1).long() + 1, 1)
    return used[:, 1:].bool()


def _beyond_medusa(arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    paths, targets = arguments["paths"][slots], arguments["target_ids"][slots]
    if (paths[:, :, 0] == -1).any():
        return "its tree is fixed beforehand, and has no unused rows"
    return greedy_limits(targets, _on_a_path(paths, targets.shape[1]), arguments["end_ids"][slots])


@BACKEND.entry(
    "accept_draft_paths",
    "medusa",
    "tensorrt_llm.runtime.generation:GenerationSession.find_best_medusa_path",
    absent=OUTSIDE_1_0_TO_1_2,
    arrays="torch",
    unsupported=_beyond_medusa,
    supplies={
        **ONE_REQUEST_AT_A_TIME,
        **copies("the adapter makes new tensors of the ids, logits and paths"),
    },
)
def _medusa(find_best_path: Function, device: str) -> Function:
    from torch.nn.functional import pad

    def accept_draft_paths(
        draft_ids: Any, target_ids: Any, paths: Any, end_ids: Any, batch_slots: Any
    ) -> Any:
        ids, lengths, best_paths, drafts = [], [], [], draft_ids.shape[1]
        for slot in batch_slots.tolist():
            tree = paths[slot].long()
            session = StandIn(num_draft_tokens=drafts, num_medusa_tokens=drafts, medusa_paths=tree)
            targets = target_ids[slot, None] * _on_a_path(tree[None], drafts + 1)
            # The root's own token comes first, and is never judged.
            inputs = pad(draft_ids[slot, None], (1, 0))
            (best,), (length,), (tokens,) = find_best_path(
                session, 1, inputs, one_hot_logits(targets)
            )
            ids.append(pad(tokens, (0, tree.shape[1] - len(tokens))).tolist())
            lengths.append(length)
            best_paths.append(int(best))
        return ids, lengths, best_paths, [False] * len(ids)

    return accept_draft_paths


def _has_placeholders(arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    ids = arguments["draft_ids"][slots]
    if (within(arguments["draft_lengths"][slots], ids.shape[1]) & (ids == -1)).any():
        return "it has no placeholder id: a short draft has fewer rows of probabilities"
    return None


def _requests(
    draft_ids: Any, draft_lengths: Any, draft_probs: Any, target_probs: Any, batch_slots: Any
) -> Iterator[tuple[int, list[int], Any, Any]]:
    lengths, ids = draft_lengths.tolist(), draft_ids.tolist()
    for slot in batch_slots.tolist():
        count = lengths[slot]
        yield slot, ids[slot][:count], draft_probs[slot, :count], target_probs[slot, : count + 1]


def _accepted(
    get_rejected: Function, tokens: list[int], q: Any, p: Any, generator: Any, draws: Any = None
) -> int:
    """How many tokens upstream accepts, on its own draws or, when given, on these."""
    import torch

    class Intercept(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        drew = False

        def __torch_function__(self, call: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            if call is torch.rand and draws is not None:
                self.drew = True
                return draws
            if kwargs and not q.is_cuda:  # Memory cannot be pinned without a GPU's driver.
                kwargs.pop("pin_memory", None)
            return call(*args, **(kwargs or {}))

    if not tokens:
        return 0
    with Intercept() as mode:
        rejected = get_rejected(q, p, generator, tokens)
    if draws is not None and not mode.drew:
        raise CannotCheck("get_rejected_indices no longer draws with torch.rand")
    return int(rejected[0]) if len(rejected) else len(tokens)


_IN_1_2: dict[str, Any] = {"absent": "!=1.2.*", "arrays": "torch", "unsupported": _has_placeholders}


@BACKEND.entry(
    "accept_draft_logits",
    "torch-sampler",
    *_REJECTED,
    facet="lengths",
    note="the case's draws stand in for those of torch.rand",
    **_IN_1_2,
)
def _lengths(get_rejected: Function, device: str) -> Function:
    import torch

    supply_the_sampler(get_rejected)
    generator = torch.Generator(device)

    def lengths(accept_draws: Any, **batch: Any) -> list[int]:
        return [
            1 + _accepted(get_rejected, tokens, q, p, generator, accept_draws[slot, : len(tokens)])
            for slot, tokens, q, p in _requests(**batch)
        ]

    return lengths


@BACKEND.entry(
    "accept_draft_logits",
    "torch-sampler",
    *_REJECTED,
    facet="sampled",
    note="upstream accepts the drafts and samples after a rejection; the adapter samples the token "
    "after a draft that is accepted whole",
    **_IN_1_2,
)
def _sampled(get_rejected: Function, device: str) -> Function:
    import torch

    supply_the_sampler(get_rejected)
    sample_rejected = resolve(f"{get_rejected.__module__}:sample_rejected")

    def sampled(seed: int, **batch: Any) -> Any:
        generator, width = torch.Generator(device).manual_seed(seed), batch["draft_ids"].shape[1]
        ids, lengths = [], []
        for _, tokens, q, p in _requests(**batch):
            count = _accepted(get_rejected, tokens, q, p, generator)
            if count < len(tokens):
                last = sample_rejected(q, p, generator, count)
            else:  # The bonus token comes from the ordinary sampler, which makes this same call.
                last = int(p[count].multinomial(1, generator=generator))
            ids.append([*tokens[:count], last] + [-1] * (width - count))
            lengths.append(count + 1)
        return ids, lengths

    return sampled
