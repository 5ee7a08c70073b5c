"""How TensorRT-LLM verifies a linear draft greedily: in its sampler, and in Eagle3 and MTP."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

from portproof.adapters.backend import Function, Prepared, resolve
from portproof.adapters.helpers.drafts import greedy_limits, one_hot_logits, within
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.helpers.supplies import blocks_graphs, copies
from portproof.adapters.tensorrt_llm import BACKEND
from portproof.adapters.tensorrt_llm._upstream import require_release_1_0, supply_the_sampler

_SAMPLER = "tensorrt_llm._torch.pyexecutor.sampler"
_SPECULATIVE = "tensorrt_llm._torch.speculative"
_IN_1_0: dict[str, Any] = {"absent": "!=1.0.*", "arrays": "torch"}


def _request(slot: int, draft: list[int], end_id: int, emitted: list[int]) -> StandIn:
    """A request that is generating, with no limit on its length. Its tokens go to `emitted`."""
    return StandIn(
        state=None,
        py_seq_slot=slot,
        py_draft_tokens=draft,
        py_draft_pages_allocated=len(draft),
        py_end_id=end_id,
        py_stop_words_list=None,
        py_orig_prompt_len=0,
        py_max_new_tokens=sys.maxsize,
        py_decoding_iter=0,
        py_return_generation_logits=False,
        py_return_log_probs=False,
        add_new_token=lambda token, beam: emitted.append(token),
        get_num_tokens=lambda beam: len(emitted),
        finish_by=lambda reason, beam: None,
    )


@BACKEND.entry(
    "accept_draft_ids",
    "torch-sampler",
    f"{_SAMPLER}:TorchSampler.update_requests",
    supplies={
        **copies("the adapter makes upstream's requests from the arrays"),
        **blocks_graphs("upstream verifies drafts on the host"),
    },
    **_IN_1_0,
)
def _sampler(update_requests: Function, device: str) -> Function:
    require_release_1_0()
    supply_the_sampler(update_requests)
    sampler = partly(resolve(f"{_SAMPLER}:TorchSampler"), max_seq_len=sys.maxsize)
    state = resolve(f"{_SAMPLER}:SampleState")

    def accept_draft_ids(
        draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
    ) -> Any:
        emitted: dict[int, list[int]] = {slot: [] for slot in batch_slots.tolist()}
        requests = [
            _request(slot, draft_ids[slot, : draft_lengths[slot]].tolist(), int(end_ids[slot]), ids)
            for slot, ids in emitted.items()
        ]
        batch = StandIn(context_requests=[], generation_requests=requests)
        host = StandIn(new_tokens=target_ids.T[:, :, None].cpu())
        update_requests(sampler, state(scheduled_requests=batch, host=host))
        padded = [ids + [-1] * (target_ids.shape[1] - len(ids)) for ids in emitted.values()]
        return padded, list(map(len, emitted.values()))

    return accept_draft_ids


def _beyond_one_model(arguments: Mapping[str, Any]) -> str | None:
    slots = arguments["batch_slots"]
    lengths, targets = arguments["draft_lengths"][slots], arguments["target_ids"][slots]
    if (lengths != lengths[0]).any() or not lengths[0]:
        return "it drafts one fixed number of tokens for every request"
    counted = within(lengths + 1, targets.shape[1])
    return greedy_limits(targets, counted, arguments["end_ids"][slots])


def _one_model(name: str, worker: str, *unused: None) -> None:
    """Eagle3 and MTP draft and verify in one model. `unused` are arguments before the logits."""

    @BACKEND.entry(
        "accept_draft_ids",
        name,
        f"{_SPECULATIVE}.{name}:{worker}",
        unsupported=_beyond_one_model,
        supplies=copies("the adapter packs the requests' rows into new tensors"),
        **_IN_1_0,
    )
    def load(make_worker: Function, device: str) -> Prepared:
        from torch.nn.functional import pad

        require_release_1_0()

        def prepare(
            draft_ids: Any, draft_lengths: Any, target_ids: Any, end_ids: Any, batch_slots: Any
        ) -> Function:
            depth = int(draft_lengths[batch_slots[0]])
            config = StandIn(
                max_draft_len=depth,
                num_nextn_predict_layers=depth,
                use_relaxed_acceptance_for_thinking=False,
            )
            verify = partial(
                make_worker(config, None).sample_and_accept_draft_tokens,
                *unused,
                one_hot_logits(target_ids[batch_slots, : depth + 1].flatten()),
                attn_metadata=StandIn(num_seqs=len(batch_slots), num_contexts=0),
                spec_metadata=StandIn(draft_tokens=draft_ids[batch_slots, :depth].flatten()),
            )

            def call() -> Any:
                ids, lengths = verify()
                return lambda: (pad(ids, (0, draft_ids.shape[1] - depth)), lengths)

            return call

        return Prepared(prepare)


_one_model("eagle3", "Eagle3OneModelWorker")
_one_model("mtp", "MTPWorker", None)
