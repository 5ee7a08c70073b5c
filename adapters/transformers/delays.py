"""The delay patterns of Dia's and Higgs Audio's processors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.delays import not_a_staircase, several_start_ids
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import one_by_one
from portproof.adapters.transformers import BACKEND

_DIA = "transformers.models.dia.processing_dia:DiaProcessor"
_HIGGS = "transformers.models.higgs_audio_v2.processing_higgs_audio_v2:HiggsAudioV2Processor"
_PADS = "the adapter appends the end ids before the shift, as the processor does"
_CUTS = "the adapter drops the last frames, which upstream pads since they lack a codebook"
_WITH_DIA: dict[str, Any] = {"absent": "<4.53", "arrays": "torch"}
_WITH_HIGGS: dict[str, Any] = {"absent": "<5.3", "arrays": "torch", "unsupported": not_a_staircase}


def _shifted(
    dia: Any, codes: Any, delays: Sequence[int], start_id: int, end_id: int, revert: bool
) -> Any:
    """Dia's codes are `[B, S, K]`."""
    requests, codebooks, steps = codes.shape
    indices = dia.build_indices(requests, steps, codebooks, delays, revert)
    return dia.apply_audio_delay(codes.mT, end_id, start_id, indices).mT


@BACKEND.entry("delay_codes", "dia", _DIA, unsupported=several_start_ids, note=_PADS, **_WITH_DIA)
def _dia_delay(dia: Any, device: str) -> Function:
    from torch.nn.functional import pad

    def delay_codes(codes: Any, delays: Any, start_ids: Any, end_id: int | None) -> Any:
        padded = codes if end_id is None else pad(codes, (0, max(delays)), value=end_id)
        return _shifted(dia, padded, delays, start_ids[0], end_id or 0, revert=False)

    return delay_codes


@BACKEND.entry("undelay_codes", "dia", _DIA, note=_CUTS, **_WITH_DIA)
def _dia_undelay(dia: Any, device: str) -> Function:
    def undelay_codes(codes: Any, delays: Sequence[int]) -> Any:
        whole = codes.shape[2] - max(delays)
        return _shifted(dia, codes, delays, -1, -1, revert=True)[:, :, :whole]

    return undelay_codes


@BACKEND.entry("delay_codes", "higgs", f"{_HIGGS}.build_delay_pattern", **_WITH_HIGGS)
def _higgs_delay(build: Any, device: str) -> Function:
    return lambda codes, delays, start_ids, end_id: build(
        StandIn(audio_stream_bos_id=start_ids[0], audio_stream_eos_id=end_id), codes
    )


@BACKEND.entry(
    "undelay_codes",
    "higgs",
    f"{_HIGGS}.revert_delay_pattern",
    supplies=one_by_one("the adapter passes one request at a time"),
    **_WITH_HIGGS,
)
def _higgs_undelay(revert: Any, device: str) -> Function:
    import torch

    return lambda codes, delays: torch.stack([revert(StandIn(), one.T).T for one in codes])
