"""What every backend built on Hugging Face's libraries sets before it imports them."""

from __future__ import annotations

import os


def stay_offline() -> None:
    """Entries build their models from small configs, so any download would be a mistake."""
    os.environ["HF_HUB_OFFLINE"] = "1"
    os.environ["TRANSFORMERS_OFFLINE"] = "1"
