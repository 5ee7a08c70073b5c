"""Ways of cutting a recording into chunks, and of joining what was heard in them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.bench.speech.whisper import SAMPLE_RATE, WINDOW_SAMPLES
from portproof.conformance.errors import UsageError, unknown
from portproof.fixtures.case import Case

DEFAULTS = ("chunk:30", "overlap:30:5")
#: By kind: the op that cuts, any op that merges, and the default for the second number, in seconds.
_KINDS = {
    "chunk": ("chunk_spans", None, None),
    "overlap": ("overlap_spans", "merge_overlap", 5),
    "timed": ("overlap_spans", "merge_by_time", 5),
    "quiet": ("quiet_spans", None, 1),
}
#: A tenth of a second, as in vLLM.
_QUIET_WINDOW = 1600


@dataclass(frozen=True)
class Strategy:
    name: str
    op: str
    #: The longest chunk, and the overlap or the region searched for quiet, in samples.
    chunk: int
    margin: int
    merge_op: str | None = None

    @property
    def merges(self) -> bool:
        return self.merge_op is not None

    def case(self, samples: NDArray[np.float32]) -> Case:
        """The arguments of `op` for this recording."""
        if self.op == "quiet_spans":
            return Case(
                samples=samples,
                max_samples=self.chunk,
                search_samples=self.margin,
                window_samples=_QUIET_WINDOW,
            )
        clip = Case(num_samples=len(samples), chunk_samples=self.chunk)
        # NeMo's minimum tail. It can carry the last chunk 20 ms past what Whisper hears.
        return (
            clip.but(overlap_samples=self.margin) if self.merges else clip.but(min_tail_samples=320)
        )


def parse_strategy(text: str) -> Strategy:
    """Read `KIND[:SECONDS[:MARGIN]]`. The margin is the overlap, or the search for quiet."""
    kind, *parts = text.strip().lower().split(":")
    if kind not in _KINDS:
        raise unknown("strategy", kind, _KINDS)
    op, merge_op, margin = _KINDS[kind]
    defaults = [30] if margin is None else [30, margin]
    if len(parts) > len(defaults):
        raise UsageError(f"the strategy {text!r} has too many numbers")
    try:
        seconds = [*map(float, parts), *defaults[len(parts) :]]
        chunk, margin = [*(round(s * SAMPLE_RATE) for s in seconds), 0][:2]
    except (ValueError, OverflowError):
        raise UsageError(f"the strategy {text!r} needs seconds, as in overlap:30:5") from None
    if not SAMPLE_RATE <= chunk <= WINDOW_SAMPLES:
        raise UsageError(f"in {text!r}, a chunk must last from 1 s to the 30 s that Whisper hears")
    if not 0 <= 2 * margin <= chunk:
        raise UsageError(f"in {text!r}, the second number must be from 0 to half of the chunk")
    return Strategy(":".join([kind, *(f"{s:g}" for s in seconds)]), op, chunk, margin, merge_op)
