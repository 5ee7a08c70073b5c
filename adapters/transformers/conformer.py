"""The rows of Parakeet's encoder and of Nemotron's causal one, both Conformers."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import RATE, silence, too_long
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.transformers import BACKEND

#: Earlier releases lack these models, or need librosa for their features.
_ABSENT = "<5.23"
_LENGTH = "_get_subsampling_output_length"


def _bind(entry: str, model: str, causal: bool) -> None:
    def declined(arguments: Mapping[str, Any]) -> str | None:
        if arguments["causal"] != causal:
            return f"this model's encoder is {'always' if causal else 'never'} causal"
        return None

    symbol = f"transformers:{model}Encoder.{_LENGTH}"

    @BACKEND.entry(
        "conformer_tokens",
        entry,
        symbol,
        absent=_ABSENT,
        unsupported=declined,
        cap=too_long,
        limit=200,
        timed=False,
    )
    def load(subsampled: Any, device: str) -> Function:
        extractor = functools.cache(resolve(f"transformers:{model}FeatureExtractor"))
        config = functools.cache(resolve(f"transformers:{model}EncoderConfig"))

        def conformer_tokens(
            num_samples: int, hop_samples: int, subsampling_factor: int, causal: bool
        ) -> Any:
            features = extractor(hop_length=hop_samples)(
                silence(num_samples), sampling_rate=RATE, return_tensors="pt"
            )
            encoder = StandIn(config=config(subsampling_factor=subsampling_factor))
            return subsampled(encoder, features["attention_mask"].sum(-1)).item()

        return conformer_tokens


_bind("parakeet", "Parakeet", causal=False)
_bind("nemotron", "NemotronAsrStreaming", causal=True)
