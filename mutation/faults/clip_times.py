"""Faults in `clip_times`.

After vllm#48225 (starts from the chunk's number), whisper.cpp#3711 (a span's length is off, so
times drift) and WhisperKit#160 (a time in the padding).
"""

from typing import Any

import numpy as np

from mutation.faults._kinds import (
    Fault,
    given,
    giving,
    variants,
    via,
)
from portproof.reference.clip_times import clip_times as right


def _times(flaw: str, chunks: Any, times: Any, sample_rate: int) -> Any:
    def place(spans: Any, seconds: float, is_end: bool) -> float:
        sample = (
            int(seconds * sample_rate)
            if flaw == "truncates-to-a-sample"
            else round(seconds * sample_rate)
        )
        is_end = {"seam-goes-to-the-later": False, "seam-goes-to-the-earlier": True}.get(
            flaw, is_end
        )
        for number, (begin, end) in enumerate(spans[: 32 if flaw == "one-warp-of-spans" else None]):
            length = end - begin + (flaw == "spans-are-closed")
            last = number == len(spans) - 1 and flaw == "padding-is-not-clamped"
            if sample < length or (is_end and sample == length) or last:
                if flaw == "forgets-earlier-gaps" and number > 1:
                    begin -= spans[1][0] - spans[0][1]
                return float((begin + sample) / sample_rate)
            sample -= length
        return float(spans[-1][1] / sample_rate)

    found, heard = [], 0
    for number, (spans, words) in enumerate(zip(chunks, times, strict=True)):
        shift = 0
        if flaw == "start-from-the-number":
            shift = number * (chunks[0][-1][1] - chunks[0][0][0]) + chunks[0][0][0] - spans[0][0]
        if flaw == "start-from-the-lengths":
            shift = chunks[0][0][0] + heard - spans[0][0]
        if flaw == "start-in-whole-seconds":
            shift = -(spans[0][0] % sample_rate)
        heard += spans[-1][1] - spans[0][0]
        spans = [(begin + shift, end + shift) for begin, end in spans]
        pairs = [(place(spans, start, False), place(spans, end, True)) for start, end in words]
        if flaw == "end-is-start-plus-length":
            pairs = [
                (at, at + end - start) for (at, _), (start, end) in zip(pairs, words, strict=True)
            ]
        found.append(
            [(a, b if flaw == "empty-word-on-a-seam-is-reversed" else max(a, b)) for a, b in pairs]
        )
    return found


def _each(change: Any) -> Fault:
    return giving(
        right, lambda found: [[tuple(map(change, pair)) for pair in words] for words in found]
    )


FAULTS: dict[str, Fault] = {
    **variants(
        _times,
        """truncates-to-a-sample seam-goes-to-the-later seam-goes-to-the-earlier
        one-warp-of-spans spans-are-closed padding-is-not-clamped forgets-earlier-gaps
        start-from-the-number start-from-the-lengths start-in-whole-seconds
        end-is-start-plus-length empty-word-on-a-seam-is-reversed""",
    ),
    "float32-seconds": _each(via(np.float32)),
    "rounded-to-fiftieths": _each(lambda seconds: round(seconds * 50) / 50),
    "always-16-khz": given(right, sample_rate=lambda rate: 16_000),
    "int32-samples": given(right, chunks=lambda chunks: [via(np.int32)(spans) for spans in chunks]),
    "drops-silent-chunks": giving(right, lambda found: [words for words in found if words]),
}
