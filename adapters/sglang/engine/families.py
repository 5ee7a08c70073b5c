"""The families on which SGLang's engine is checked, and why it is not on others."""

from __future__ import annotations

def gap(model_type: str, device: str) -> str | None:
    return None
