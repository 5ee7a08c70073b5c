"""How Whisper's tokenizer moves word times to the clip, and merges chunks by them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import count, pairwise
from typing import Any

import numpy as np
from packaging.version import Version

from portproof.adapters.backend import Function
from portproof.adapters.helpers.blanks import RATE
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.huggingface.building import version
from portproof.adapters.transformers import BACKEND

_WHISPER = "transformers.models.whisper.tokenization_whisper"
_FIRST_SPECIAL = 2**30
#: Each id is a word of its own, and none is special.
_TOKENIZER = StandIn(
    all_special_ids=[],
    eos_token_id=_FIRST_SPECIAL,
    language="english",
    convert_tokens_to_ids=lambda token: _FIRST_SPECIAL,
    _strip_prompt=lambda ids, *_: ids,
    decode=lambda ids, **_: "".join(f" w{token}" for token in ids),
)


def _has_gaps(arguments: Mapping[str, Any]) -> str | None:
    spans = [(0, 0), *(spans[0] for spans in arguments["chunks"])]
    joined = any(len(spans) > 1 for spans in arguments["chunks"])
    if joined or any(later[0] > earlier[1] for earlier, later in pairwise(spans)):
        return "the pipeline cuts nothing out of a clip"
    return None


@BACKEND.entry(
    "clip_times",
    "whisper",
    f"{_WHISPER}:_decode_asr",
    absent="<4.54",
    unsupported=_has_gaps,
    supplies=copies("the adapter makes a model's outputs of the times"),
)
def _clip_times(decode: Any, device: str) -> Function:
    # Before 4.54 the model gave the time at which each token starts, in place of its end.
    first = [0.0] if Version(version()).release < (4, 54) else []

    def clip_times(chunks: Sequence[Any], times: Sequence[Any], sample_rate: int) -> Any:
        spans = [spans[0] for spans in chunks]
        overlaps = [0, *(earlier[1] - later[0] for earlier, later in pairwise(spans)), 0]
        ids, outputs = count(), []
        for (begin, end), words, (before, after) in zip(
            spans, times, pairwise(overlaps), strict=True
        ):
            # A token starts when the one before it ends, so a pause is put before each word.
            ends = [time for word in words for time in word]
            stride = end - begin, before // 2, after - after // 2
            outputs.append(
                {
                    "tokens": np.array([[next(ids) for _ in ends]], np.int64),
                    "token_timestamps": np.array([first + ends], np.float64),
                    "stride": tuple(samples / sample_rate for samples in stride),
                }
            )
        options = {"return_timestamps": "word", "return_language": False, "time_precision": 0.02}
        found = iter(decode(_TOKENIZER, outputs, **options)[1]["chunks"][1::2])
        return [[next(found)["timestamp"] for _ in words] for words in times]

    return clip_times


@BACKEND.entry(
    "merge_by_time", "whisper", f"{_WHISPER}:_find_longest_common_sequence", absent="<4.31"
)
def _merge_by_time(merge: Any, device: str) -> Function:
    def merge_by_time(pieces: Sequence[Any], times: Sequence[Any]) -> Any:
        seconds = [[(begin / RATE, end / RATE) for begin, end in piece] for piece in times]
        ids, kept = merge(pieces, seconds)
        return ids, [(round(start * RATE), round(end * RATE)) for start, end in kept]

    return merge_by_time
