"""The processors and encoders of the families whose token counts have a golden reference."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

from portproof.adapters.huggingface import Modality, golden
from portproof.adapters.huggingface.family import Family

if TYPE_CHECKING:
    from portproof.adapters.huggingface.encoder import Encoder


@cache
def family(model_type: str) -> Family:
    return Family(golden.model(model_type))


def encoder(model_type: str, modality: Modality) -> Encoder:
    from portproof.adapters.huggingface.encoder import Encoder

    return Encoder(family(model_type), modality)
