"""A fault for a running vLLM, which loads this as a worker's extension. While the file that
PLANTED_FAULT names exists, M-RoPE's offset for new tokens is one too high."""

import os

from vllm.model_executor.models.qwen2_5_vl import Qwen2_5_VLForConditionalGeneration as Model

_right = Model.get_mrope_input_positions


def _positions(self, *arguments, **named):
    positions, offset = _right(self, *arguments, **named)
    return positions, offset + os.path.exists(os.environ["PLANTED_FAULT"])


Model.get_mrope_input_positions = _positions


class Extension:
    """Adds nothing."""
