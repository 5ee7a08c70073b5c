"""Faults in `salm_tokens`."""

import numpy as np

from mutation.faults._kinds import Fault, cached, given, giving, through_seconds, variants, via
from portproof.reference.chunk_spans import chunk_spans
from portproof.reference.salm_tokens import passes
from portproof.reference.salm_tokens import salm_tokens as right


def _tokens(flaw: str, num_samples: int, chunk_samples: int | None) -> int:
    spans = passes(num_samples, chunk_samples)
    if chunk_samples is not None:
        chunk = max(chunk_samples, 160 if flaw == "chunk-raised-to-one-hop" else 320)
        tail = {"folds-an-exact-tail": 321, "minimum-tail-of-one-hop": 160}.get(flaw, 320)
        spans = chunk_spans(num_samples, chunk, tail)
        if flaw == "drops-a-short-tail":
            spans = [(begin, min(end, begin + chunk)) for begin, end in spans]
    if flaw == "one-block-of-chunks":
        spans = spans[:1024]
    if flaw == "uint16-chunk-count":
        spans = spans[: len(spans) % 2**16]
    frames = [(end - begin) // 160 for begin, end in spans]
    if flaw == "frames-of-the-whole-clip":
        frames = [end // 160 - begin // 160 for begin, end in spans]
    if flaw == "uint16-frames":
        frames = [count % 2**16 for count in frames]
    return sum(max(flaw != "no-minimum", -(-count // 8)) for count in frames)


FAULTS: dict[str, Fault] = {
    **variants(
        _tokens,
        """chunk-raised-to-one-hop folds-an-exact-tail minimum-tail-of-one-hop drops-a-short-tail
        one-block-of-chunks frames-of-the-whole-clip uint16-frames no-minimum
        uint16-chunk-count""",
    ),
    "uint32-samples": given(right, num_samples=via(np.uint32)),
    "float32-samples": given(right, num_samples=via(np.float32)),
    "float32-chunk": given(right, chunk_samples=via(np.float32)),
    "zero-chunk-means-none": given(right, chunk_samples=lambda chunk: chunk or None),
    "none-means-an-hour": given(right, chunk_samples=lambda c: 57_600_000 if c is None else c),
    "uint16-tokens": giving(right, via(np.uint16)),
    "cache-ignores-the-chunk": cached(right, lambda c: c.num_samples),
    "length-through-seconds": given(right, num_samples=through_seconds),
    "chunk-through-seconds": given(right, chunk_samples=through_seconds),
    "uint32-chunk": given(right, chunk_samples=via(np.uint32)),
}
