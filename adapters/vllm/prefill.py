"""How vLLM's scheduler ends a chunk of prefill, and how its two runners find the chunk's rows."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.rows import MAKES_ITEMS, as_slices, numbered
from portproof.adapters.helpers.stand_in import StandIn, partly
from portproof.adapters.vllm import BACKEND

Items = Sequence[Sequence[Sequence[int]]]
_V1 = "vllm.v1.worker.gpu_model_runner:GPUModelRunner"
_V2 = "vllm.v1.worker.gpu.mm.encoder_runner:EncoderRunner"
_SCHEDULER = "vllm.v1.core.sched.scheduler:Scheduler"
_REQUEST = "request"
#: More rows than any case has.
_ROOM = 2**40


def _features(items: Items) -> list[Any]:
    """Each item as one range, with a mask if there is text in it."""
    import torch

    feature, place = (
        resolve(f"vllm.multimodal.inputs:{name}")
        for name in ("MultiModalFeatureSpec", "PlaceholderRange")
    )
    features = []
    for item, runs in enumerate(items):
        first, last, mask = runs[0][0], runs[-1][1], None
        if len(runs) > 1:
            mask = torch.zeros(last - first, dtype=torch.bool)
            for begin, end in runs:
                mask[begin - first : end - first] = True
        where = place(offset=first, length=last - first, is_embed=mask)
        features.append(
            feature(data=None, modality="image", identifier=str(item), mm_position=where)
        )
    return features


def _unpin(method: Any, device: str) -> None:
    """The CUDA wheel puts the chunk's mask in pinned memory, which takes a GPU's driver."""
    if device != "cuda":
        vars(inspect.getmodule(method))["PIN_MEMORY"] = False


def _encoded(items: Items) -> dict[str, Any]:
    return {str(item): numbered(item, runs) for item, runs in enumerate(items)}


@BACKEND.entry(
    "prefill_slices",
    "gather-v1",
    f"{_V1}._gather_mm_embeddings",
    absent=">=0.34",
    supplies=MAKES_ITEMS,
    timed=False,
)
def _gather_v1(gather: Any, device: str) -> Function:
    _unpin(gather, device)

    def prefill_slices(items: Items, start: int, length: int) -> Any:
        runner = partly(
            resolve(_V1),
            input_batch=StandIn(req_ids=[_REQUEST]),
            requests={_REQUEST: StandIn(num_computed_tokens=start, mm_features=_features(items))},
            encoder_cache=_encoded(items),
            is_multimodal_pruning_enabled=False,
        )
        step = StandIn(total_num_scheduled_tokens=length, num_scheduled_tokens={_REQUEST: length})
        return as_slices(gather(runner, step)[0])

    return prefill_slices


@BACKEND.entry(
    "prefill_slices", "gather-v2", f"{_V2}.gather_mm_embeddings", supplies=MAKES_ITEMS, timed=False
)
def _gather_v2(gather: Any, device: str) -> Function:
    _unpin(gather, device)

    def prefill_slices(items: Items, start: int, length: int) -> Any:
        cache = StandIn(mm_features={_REQUEST: _features(items)}, encoder_outputs=_encoded(items))
        rows, _ = gather(
            partly(resolve(_V2), encoder_cache=cache, is_realtime=False),
            req_ids=[_REQUEST],
            total_num_scheduled_tokens=length,
            num_scheduled_tokens=np.array([length]),
            query_start_loc=np.array([0, length]),
            prefill_lens=np.array([start + length]),
            num_computed_tokens=np.array([start]),
        )
        return as_slices(rows)

    return prefill_slices


def _bind_scheduler(name: str, cached: bool, note: str) -> None:
    @BACKEND.entry(
        "unsplit_chunk",
        name,
        f"{_SCHEDULER}._try_schedule_encoder_inputs",
        supplies=MAKES_ITEMS,
        timed=False,
        note=note,
    )
    def load(schedule: Any, device: str) -> Function:
        make_cache = resolve("vllm.v1.core.encoder_cache_manager:EncoderCacheManager")

        def unsplit_chunk(ranges: Sequence[Sequence[int]], start: int, budget: int) -> Any:
            features, cache = _features([[run] for run in ranges]), make_cache(_ROOM)
            request = partly(
                resolve("vllm.v1.request:Request"),
                request_id=_REQUEST,
                mm_features=features,
                ec_transfer_params=None,
            )
            for item in range(len(features) if cached else 0):
                cache.allocate(request, item)
            scheduler = partly(
                resolve(_SCHEDULER),
                scheduler_config=StandIn(disable_chunked_mm_input=True),
                encoder_cache_manager=cache,
                vllm_config=StandIn(model_config=StandIn(multimodal_config=None)),
                is_encoder_decoder=False,
                ec_connector=None,
            )
            return schedule(scheduler, request, start, budget, _ROOM)[1]

        return unsplit_chunk


_bind_scheduler("new-items", False, "with disable_chunked_mm_input, and an empty encoder cache")
_bind_scheduler(
    "cached-items", True, "with disable_chunked_mm_input, and every item encoded before"
)
