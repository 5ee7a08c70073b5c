"""The `cuda` backend's entries: each op's outputs, and the shape of its one launch.

Block and tile sizes here are those of the same name in `kernels/`.
"""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, MANY, Arrays, Function, Prepared
from portproof.adapters.cuda import BACKEND, Call, Kernels

F = TypeVar("F", bound=Function)
Begin = Callable[[], Call]
Result = Callable[[], Any]

KERNELS = Path(__file__).with_name("kernels")

_WARP = 32
_VECTOR_BYTES = 16
_EMBED_THREADS = 128
_BEAM_THREADS, _BEAM_GROUP = 256, 16
_COPY_THREADS, _COPY_TILE_BYTES = 256, 16384
_DRAFT_THREADS, _MAX_SAMPLING_THREADS = 128, 512
_CLIP_THREADS = 256
_MAX_GRID_Y = 65535


@functools.cache
def _kernels(op: str) -> Kernels:
    return Kernels(Path(os.environ.get("PORTPROOF_CUDA_KERNELS") or KERNELS, f"{op}.cu"))


def _entry(
    op: str, *, facet: str = MAIN, prepared: bool = False, arrays: Arrays = "device"
) -> Callable[[F], F]:
    """Register a function whose first argument begins a call of the op's kernel file."""

    def register(function: F) -> F:
        @BACKEND.entry(
            op, DEFAULT_ENTRY, f"{__name__}:{function.__name__}", facet=facet, arrays=arrays
        )
        def load(symbol: Any, device: str) -> Function | Prepared:
            begin = functools.partial(_kernels(op).call, device)
            begin()  # Compiles, which a call's time limit should not have to cover.
            bound = functools.partial(symbol, begin)
            return Prepared(bound) if prepared else bound

        return function

    return register


@_entry("embed_codes", prepared=True)
def prepare_embed_codes(begin: Begin, text_table: Any, audio_tables: Any) -> Function:
    (text_rows, hidden), (books, audio_rows, _) = text_table.shape, audio_tables.shape
    dtype = _type_name(text_table, "float32", "float16", "bfloat16")
    _type_name(audio_tables, dtype)
    if audio_tables.shape[2] != hidden:
        raise ValueError(f"the tables' rows differ in length: {hidden} and {audio_tables.shape[2]}")
    tile = _EMBED_THREADS * _VECTOR_BYTES // text_table.itemsize
    tiles = min(_ceil_div(hidden, tile), _MAX_GRID_Y)

    def embed_codes(codes: Any) -> Result:
        if codes.ndim != 3 or codes.shape[1] != books + 1:
            raise ValueError(f"codes must be [B, {books + 1}, S], not {list(codes.shape)}")
        _type_name(codes, "int64")
        requests, streams, frames = codes.shape
        call = begin()
        out = call.output((requests, frames, hidden), dtype)
        call.launch(
            f"embed_codes_{dtype}",
            (requests * frames, tiles),
            _EMBED_THREADS,
            *(codes, text_table, audio_tables, out),
            call.refusal("an id is under -1 or past its table"),
            *(streams, frames, text_rows, audio_rows, hidden),
        )
        return call.result(out)

    return embed_codes


@_entry("backtrack_beams")
def backtrack_beams(
    begin: Begin, step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any
) -> Result:
    requests, width, max_length = step_ids.shape
    call = begin()
    ids = call.output(step_ids.shape, "int32")
    call.launch(
        "backtrack_beams",
        (requests, _ceil_div(width, _BEAM_GROUP)),
        _BEAM_THREADS,
        *(step_ids, parent_ids, lengths, end_ids, ids),
        call.refusal("a length is out of range"),
        *(width, max_length),
    )
    return call.result(ids)


@_entry("gather_tree")
def gather_tree(
    begin: Begin,
    step_ids: Any,
    parent_ids: Any,
    step_log_probs: Any,
    lengths: Any,
    cum_log_probs: Any,
    prompt_lengths: Any,
    end_ids: Any,
    length_penalties: Any,
    done: Any,
    finished_ids: Any,
    finished_log_probs: Any,
    finished_lengths: Any,
    finished_cum_log_probs: Any,
    finished_scores: Any,
    finished_counts: Any,
) -> Result:
    requests, width, max_length = step_ids.shape
    call = begin()
    likes = step_ids, lengths, cum_log_probs, step_log_probs
    outputs = [call.output(like.shape, like.dtype) for like in likes]
    call.launch(
        "gather_tree",
        (requests, _ceil_div(width, _BEAM_GROUP), 2),
        _BEAM_THREADS,
        *(step_ids, parent_ids, step_log_probs, lengths, cum_log_probs),
        *(prompt_lengths, end_ids, length_penalties, done),
        *(finished_ids, finished_log_probs, finished_lengths),
        *(finished_cum_log_probs, finished_scores, finished_counts),
        *outputs,
        call.refusal("a parent, a length or a count is out of range"),
        *(width, max_length),
    )
    return call.result(outputs)


@_entry("copy_beam_hypotheses")
def copy_beam_hypotheses(
    begin: Begin,
    finished_ids: Any,
    finished_log_probs: Any,
    finished_lengths: Any,
    finished_cum_log_probs: Any,
    finished_scores: Any,
    finished_counts: Any,
    min_scores: Any,
    done: Any,
    cum_log_probs: Any,
) -> Result:
    originals = (
        *(finished_ids, finished_log_probs, finished_lengths, finished_cum_log_probs),
        *(finished_scores, finished_counts, min_scores, done, cum_log_probs),
    )
    call = begin()
    copies = [call.output(original.shape, original.dtype) for original in originals]
    tiles = sum(_ceil_div(original.nbytes, _COPY_TILE_BYTES) for original in originals)
    sizes = *cum_log_probs.shape, finished_ids.shape[2]
    call.launch("copy_beam_hypotheses", tiles, _COPY_THREADS, *originals, *copies, *sizes)
    return call.result(copies)


@_entry("accept_draft_ids")
def accept_draft_ids(
    begin: Begin,
    draft_ids: Any,
    draft_lengths: Any,
    target_ids: Any,
    end_ids: Any,
    batch_slots: Any,
) -> Result:
    requests, (slots, max_drafts) = len(batch_slots), draft_ids.shape
    call = begin()
    outputs = call.output((requests, max_drafts + 1), "int32"), call.output(requests, "int32")
    call.launch(
        "accept_draft_ids",
        _ceil_div(requests * _WARP, _DRAFT_THREADS),
        _DRAFT_THREADS,
        *(draft_ids, draft_lengths, target_ids, end_ids, batch_slots, *outputs),
        call.refusal("a slot or a draft's length is out of range"),
        *(requests, slots, max_drafts),
    )
    return call.result(outputs)


@_entry("accept_draft_paths")
def accept_draft_paths(
    begin: Begin, draft_ids: Any, target_ids: Any, paths: Any, end_ids: Any, batch_slots: Any
) -> Result:
    requests, (slots, path_count, depth) = len(batch_slots), paths.shape
    call = begin()
    outputs = [call.output((requests, depth), "int32")]
    outputs += [call.output(requests, dtype) for dtype in ("int32", "int32", "bool")]
    call.launch(
        "accept_draft_paths",
        _ceil_div(requests * _WARP, _DRAFT_THREADS),
        _DRAFT_THREADS,
        *(draft_ids, target_ids, paths, end_ids, batch_slots, *outputs),
        call.refusal("a slot or a node is out of range, or a request has no path"),
        *(requests, slots, target_ids.shape[1], path_count, depth),
    )
    return call.result(outputs)


@_entry("accept_draft_logits")
def accept_draft_logits(
    begin: Begin,
    draft_ids: Any,
    draft_lengths: Any,
    draft_probs: Any,
    target_probs: Any,
    accept_draws: Any,
    sample_draws: Any,
    batch_slots: Any,
) -> Result:
    requests, (slots, max_drafts, vocabulary) = len(batch_slots), draft_probs.shape
    dtype = _type_name(target_probs, "float32", "float16")
    _type_name(draft_probs, dtype)
    warps = _ceil_div(vocabulary * target_probs.itemsize, _WARP * _VECTOR_BYTES)
    call = begin()
    outputs = call.output((requests, max_drafts + 1), "int32"), call.output(requests, "int32")
    call.launch(
        f"accept_draft_logits_{dtype}",
        requests,
        min(max(2, warps) * _WARP, _MAX_SAMPLING_THREADS),
        *(draft_ids, draft_lengths, draft_probs, target_probs, accept_draws, sample_draws),
        *(batch_slots, *outputs),
        call.refusal("a slot, a length or a token is out of range, or a target's row is empty"),
        *(slots, max_drafts, vocabulary),
    )
    return call.result(outputs)


# The lengths stay on the host for this one, since they decide how much room the spans need.
@_entry("chunk_spans", facet=MANY, arrays="numpy")
def chunk_spans_many(
    begin: Begin, num_samples: Any, chunk_samples: Any, min_tail_samples: Any
) -> Result:
    samples, chunks, tails = _columns(num_samples, chunk_samples, min_tail_samples)
    room = np.maximum(1, -(-samples // np.maximum(chunks, 1)))
    offsets = np.concatenate([[0], np.cumsum(room)])
    rows = int(offsets[-1])
    call = begin()
    spans, counts = call.output((rows, 2), "int64"), call.output(len(samples), "int64")
    call.launch(
        "chunk_spans",
        _ceil_div(rows, _CLIP_THREADS),
        _CLIP_THREADS,
        *(samples, chunks, tails, offsets, spans, counts),
        call.refusal("a length is negative, or a chunk is under 1"),
        len(samples),
    )
    finish = call.result((spans, counts))

    def ragged() -> list[Any]:
        pairs, sizes = (output.tolist() for output in finish())
        return [pairs[at : at + size] for at, size in zip(offsets.tolist(), sizes, strict=False)]

    return ragged


@_entry("chunk_spans")
def chunk_spans(
    begin: Begin, num_samples: int, chunk_samples: int, min_tail_samples: int
) -> Result:
    batch = chunk_spans_many(begin, num_samples, chunk_samples, min_tail_samples)
    return lambda: batch()[0]


@_entry("salm_tokens", facet=MANY, arrays="numpy")
def salm_tokens_many(begin: Begin, num_samples: Any, chunk_samples: Any) -> Result:
    if chunk_samples is None:
        (samples,), chunks = _columns(num_samples), None
    else:
        samples, chunks = _columns(num_samples, chunk_samples)
    call = begin()
    tokens = call.output(len(samples), "int64")
    call.launch(
        "salm_tokens",
        _ceil_div(len(samples), _CLIP_THREADS),
        _CLIP_THREADS,
        *(samples, chunks, tokens),
        call.refusal("a chunk is under 1"),
        len(samples),
    )
    return call.result(tokens)


@_entry("salm_tokens")
def salm_tokens(begin: Begin, num_samples: int, chunk_samples: int | None) -> Result:
    batch = salm_tokens_many(begin, num_samples, chunk_samples)
    return lambda: int(batch()[0])


def _columns(*values: Any) -> list[Any]:
    """Scalars and arrays as int64 arrays of one length."""
    return list(np.broadcast_arrays(*(np.array(value, np.int64, ndmin=1) for value in values)))


def _type_name(array: Any, *allowed: str) -> str:
    name = str(array.dtype).removeprefix("torch.")
    if name not in allowed:
        raise TypeError(f"an array is {name}, and must be {' or '.join(allowed)}")
    return name


def _ceil_div(count: int, by: int) -> int:
    return -(-count // by)
