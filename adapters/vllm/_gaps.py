"""The families that vLLM does not set up from transformers' config files alone."""

from __future__ import annotations

from portproof.adapters.huggingface.gaps import Gap

GAPS: list[Gap] = []
