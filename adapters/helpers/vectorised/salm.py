"""SALM's token count and its inverse, in closed form."""

from __future__ import annotations

from typing import Any

_HOP = 160
_TOKEN = 8 * _HOP
_MIN_CHUNK = 320
_HOUR = 57_600_000


def salm_tokens(xp: Any, num_samples: int, chunk_samples: int | None) -> Any:
    if chunk_samples is not None and chunk_samples < 1:
        raise ValueError(f"chunk_samples is under 1: {chunk_samples}")
    return salm_tokens_many(xp, num_samples, chunk_samples)


def salm_tokens_many(xp: Any, num_samples: Any, chunk_samples: Any) -> Any:
    samples = xp.asarray(num_samples, dtype=xp.int64)
    if chunk_samples is None:
        return _one_pass(xp, samples)
    chunk = xp.maximum(chunk_samples, _MIN_CHUNK)
    cuts = xp.maximum(samples - _MIN_CHUNK, 0) // chunk
    return cuts * _one_pass(xp, chunk) + _one_pass(xp, samples - cuts * chunk)


def salm_samples_for_tokens(xp: Any, tokens: int, chunk_samples: int | None) -> int:
    if tokens <= 1:
        return 1
    samples = _first_with(tokens)
    if chunk_samples is not None:
        chunk = max(chunk_samples, _MIN_CHUNK)
        per_chunk = int(_one_pass(xp, chunk))
        cuts = (tokens - 2) // per_chunk
        rest = tokens - cuts * per_chunk
        # One token past a whole chunk comes from a folded tail, or else from a new span.
        samples = cuts * chunk + min(_first_with(rest), chunk + _MIN_CHUNK)
    if samples > _HOUR:
        raise ValueError(f"an hour of audio has fewer than {tokens} tokens")
    return samples


def _one_pass(xp: Any, samples: Any) -> Any:
    return xp.maximum(samples - _HOP, 0) // _TOKEN + 1


def _first_with(tokens: int) -> int:
    """The shortest single pass that has this many tokens, from 2 up."""
    return (tokens - 1) * _TOKEN + _HOP
