"""NeMo's Conformer with any settings, and what its vLLM plugin expects of it."""

from __future__ import annotations

from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.blanks import too_long
from portproof.adapters.nemo import BACKEND
from portproof.adapters.nemo.salm import ESTIMATE, tiny_perception
from portproof.adapters.signals import ran_on

_PERCEPTION = "nemo.collections.speechlm2.modules:AudioPerceptionModule"


@BACKEND.entry(
    "conformer_tokens", "encoder", _PERCEPTION, cap=too_long, limit=100, timed=False, absent="<3"
)
def _encoder(_: Any, device: str) -> Function:
    import torch

    def conformer_tokens(
        num_samples: int, hop_samples: int, subsampling_factor: int, causal: bool
    ) -> Any:
        rows, counts = tiny_perception(device, hop_samples, subsampling_factor, causal)(
            input_signal=torch.zeros((1, num_samples), device=device),
            input_signal_length=torch.tensor([num_samples], device=device),
        )
        ran_on("gpu" if rows.is_cuda else "cpu")
        return counts.item()

    return conformer_tokens


@BACKEND.entry(
    "conformer_tokens", "estimator", ESTIMATE, note="it takes none of the settings", absent="<3"
)
def _estimator(estimate: Any, device: str) -> Function:
    return lambda num_samples, hop_samples, subsampling_factor, causal: estimate(num_samples)
