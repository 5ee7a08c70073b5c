"""Higgs Audio's delay pattern, in vLLM-Omni."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.delays import not_a_staircase
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.vllm_omni import BACKEND

_FOLDER = "vllm_omni.model_executor"
_APPLY = f"{_FOLDER}.models.higgs_audio_v3.higgs_audio_v3_tokenizer:apply_delay_pattern"
_REVERT = f"{_FOLDER}.stage_input_processors.higgs_audio_v2:_revert_delay_pattern"
_OMNI: dict[str, Any] = {
    "arrays": "torch",
    "supplies": one_by_one("the adapter passes one request at a time"),
}


def _other_pattern(arguments: Mapping[str, Any]) -> str | None:
    if (arguments["start_ids"][0], arguments["end_id"]) != (1024, 1025):
        return "its start id is always 1024, and its end id 1025"
    return not_a_staircase(arguments)


@BACKEND.entry("delay_codes", "higgs", _APPLY, unsupported=_other_pattern, **_OMNI)
def _delay_codes(apply: Any, device: str) -> Function:
    import torch

    return lambda codes, delays, start_ids, end_id: torch.stack([apply(one.T).T for one in codes])


@BACKEND.entry("undelay_codes", "higgs", _REVERT, unsupported=not_a_staircase, **_OMNI)
def _undelay_codes(revert: Any, device: str) -> Function:
    import torch

    return lambda codes, delays: torch.stack([revert(one) for one in codes])
