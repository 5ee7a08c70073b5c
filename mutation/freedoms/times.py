"""Other right answers to the ops on word times and capped chunks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import chain
from typing import Any

from portproof.reference.capped_spans import capped_spans


def _with_one_span(last: bool, chunks: Any, times: Any, sample_rate: int) -> Any:
    """Puts a word with the first or the last span that it covers, and rounds to hundredths."""

    def place(spans: Any, word: Any) -> list[float]:
        start, end = (round(time * sample_rate) for time in word)
        places = []
        for begin, stop in spans:
            length = stop - begin
            if 0 <= start == end <= length or (start < length and end > 0):
                places.append((begin + max(start, 0), begin + min(end, length)))
            start, end = start - length, end - length
        found = places[-last] if places else (spans[-1][1],) * 2
        return [round(sample / sample_rate, 2) for sample in found]

    return [[place(s, word) for word in words] for s, words in zip(chunks, times, strict=True)]


def _by_twins(later: bool, pieces: Any, times: Any) -> Any:
    """Keeps every token but the earlier or the later piece's twin, and sorts by the middles."""
    heard = [list(zip(*pair, strict=True)) for pair in zip(pieces, times, strict=True)]
    rivals = [*heard[1:], []] if later else [[], *heard[:-1]]
    kept = (
        [
            (token, (a, b))
            for token, (a, b) in piece
            if not any(2 * a < c + d < 2 * b and 2 * c < a + b < 2 * d for _, (c, d) in rival)
        ]
        for piece, rival in zip(heard, rivals, strict=True)
    )
    merged = sorted(chain.from_iterable(kept), key=lambda token: sum(token[1]))
    return [token for token, _ in merged], [time for _, time in merged]


def _moves_the_last_cut(**clip: int) -> Any:
    """Gives a tail that cannot be folded half of the last two spans, and an empty clip no span."""
    spans = capped_spans(**clip)
    tail, end = spans[-1]
    if len(spans) > 1 and end - tail < min(clip["min_tail_samples"], clip["chunk_samples"] + 1):
        begin = spans[-2][0]
        spans[-2:] = (begin, (begin + end) // 2), ((begin + end) // 2, end)
    return spans if end else []


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "clip_times__with_the_first_span": partial(_with_one_span, False),
    "clip_times__with_the_last_span": partial(_with_one_span, True),
    "merge_by_time__keeps_the_earlier_twin": partial(_by_twins, False),
    "merge_by_time__keeps_the_later_twin": partial(_by_twins, True),
    "capped_spans__moves_the_last_cut": _moves_the_last_cut,
}
