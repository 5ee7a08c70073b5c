"""Faults in `quiet_spans`."""

from collections.abc import Callable

import numpy as np

from mutation.faults._kinds import (
    BFLOAT16,
    Array,
    Fault,
    as_dense,
    given,
    overwriting,
    stale,
    variants,
    via,
)
from portproof.reference.quiet_spans import quiet_spans as right


def _power(windows: Array) -> Array:
    return np.asarray(np.square(windows, dtype=np.float64).mean(axis=1))


def _by_running_sum(windows: Array) -> Array:
    squares = np.nan_to_num(np.square(windows, dtype=np.float32), posinf=0)
    sums = np.cumsum(squares, dtype=np.float32).reshape(windows.shape)[:, -1]
    return np.where(np.isfinite(windows).all(axis=1), np.diff(sums, prepend=0), np.inf)


_LOUDNESS: dict[str, Callable[[Array], Array]] = {
    "mean-magnitude": lambda x: np.abs(x.astype(np.float64)).mean(axis=1),
    "variance": lambda x: x.astype(np.float64).var(axis=1),
    "floor-at-minus-100-db": lambda x: np.maximum(_power(x), 1e-10),
    "squares-in-the-input-type": lambda x: (x * x).mean(axis=1, dtype=np.float64),
    "float32-running-sum": _by_running_sum,
    "nan-is-silence": lambda x: _power(np.nan_to_num(x, posinf=np.inf, neginf=np.inf)),
    "window-tail-unread": lambda x: _power(x[:, : x.shape[1] // 8 * 8 or None]),
    "one-block-of-samples": lambda x: _power(x[:, :1024]),
}


def _spans(
    flaw: str, samples: Array, max_samples: int, search_samples: int, window_samples: int
) -> list[tuple[int, int]]:
    right(samples[..., :0], max_samples, search_samples, window_samples)
    spans, begin = [], 0
    while begin + max_samples < len(samples) + (flaw == "cuts-an-exact-fit"):
        cut = begin + max_samples
        start = cut - search_samples
        count = (search_samples - (flaw == "last-window-skipped")) // window_samples
        count = min(
            count, {"one-warp-of-windows": 32, "one-block-of-windows": 1024}.get(flaw, count)
        )
        if count > 0:
            windows = samples[start : start + count * window_samples].reshape(count, -1)
            with np.errstate(all="ignore"):
                loudness = _LOUDNESS.get(flaw, _power)(windows)
            if flaw != "nan-wins-argmin":
                loudness = np.where(np.isnan(loudness), np.inf, loudness)
            cut = start + int(loudness.argmin()) * window_samples
        spans.append((begin, cut))
        begin = cut
    return [*spans, (begin, len(samples))] if begin < len(samples) else spans


FAULTS: dict[str, Fault] = {
    **variants(_spans, " ".join(_LOUDNESS)),
    **variants(
        _spans,
        """cuts-an-exact-fit last-window-skipped one-warp-of-windows one-block-of-windows
        nan-wins-argmin""",
    ),
    "bfloat16-samples": given(right, samples=via(BFLOAT16)),
    "clipped-to-full-scale": given(
        right, samples=lambda x: np.where(np.isfinite(x), x.clip(-1, 1), x)
    ),
    "ignores-strides": given(right, samples=as_dense),
    "stale-samples": stale(right, "samples"),
    "cleans-nan-in-place": overwriting(right, "samples", lambda c, _: np.nan_to_num(c.samples)),
}
