"""Faults in `conformer_tokens`."""

import math

import numpy as np

from mutation.faults._kinds import (
    Fault,
    given,
    variants,
    via,
)
from portproof.reference.conformer_tokens import conformer_tokens as right


def _count(
    flaw: str, num_samples: int, hop_samples: int, subsampling_factor: int, causal: bool
) -> int:
    rows = num_samples // hop_samples + (flaw == "centred-frames")
    if flaw == "partial-hop-counts":
        rows = -(-num_samples // hop_samples)
    if flaw == "float32-frames":
        rows = int(np.float32(num_samples) / np.float32(hop_samples))
    if flaw == "causal-adds-once":
        return -(-rows // subsampling_factor) + causal
    layers = {
        "layers-by-halving": subsampling_factor // 2,
        "layers-by-square-root": math.ceil(math.sqrt(subsampling_factor)),
    }
    for layer in range(layers.get(flaw, subsampling_factor.bit_length() - 1)):
        pads_left = causal and (flaw != "only-the-first-is-causal" or layer == 0)
        rows = rows // 2 + 1 if pads_left else (rows + (flaw != "rounds-down")) // 2
    return rows


FAULTS: dict[str, Fault] = {
    **variants(
        _count,
        """centred-frames partial-hop-counts float32-frames causal-adds-once layers-by-halving
        layers-by-square-root only-the-first-is-causal rounds-down""",
    ),
    "never-causal": given(right, causal=lambda causal: False),
    "factor-at-most-16": given(right, subsampling_factor=lambda factor: min(factor, 16)),
    "hop-is-160": given(right, hop_samples=lambda hop: 160),
    "int32-samples": given(right, num_samples=via(np.int32)),
}
