"""The families whose processor or encoder does not run from config files alone."""

from __future__ import annotations

from portproof.adapters.huggingface.gaps import Gap

GAPS: list[Gap] = []
