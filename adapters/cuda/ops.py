"""The `cuda` backend's entries: each op's outputs, and the shape of its launches.

Block and tile sizes here are those of the same name in `kernels/`.
"""

from __future__ import annotations

import functools
import math
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from portproof.adapters.backend import DEFAULT_ENTRY, MAIN, MANY, Arrays, Function, Prepared
from portproof.adapters.cuda import BACKEND, Call, Kernels
from portproof.adapters.helpers.shapes import Shapes

F = TypeVar("F", bound=Function)
Begin = Callable[[], Call]
Result = Callable[[], Any]

KERNELS = Path(__file__).with_name("kernels")

_WARP = 32
_VECTOR_BYTES = 16
_EMBED_THREADS = 64
_BEAM_THREADS, _BEAM_SEGMENT, _BEAM_GROUP = 256, 256, 16
_COPY_THREADS, _COPY_TILE_BYTES = 256, 16384
_DRAFT_THREADS, _MAX_SAMPLING_THREADS = 128, 512
_CLIP_THREADS = 256
_MAX_GRID_Y = 65535
_FLOATS = "float32|float16|bfloat16"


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


_TABLES = Shapes(text_table=f"{_FLOATS} Vt H", audio_tables=f"{_FLOATS} Q Va H")
_CODES = Shapes(codes="int64 B R S")


@_entry("embed_codes", prepared=True)
def prepare_embed_codes(begin: Begin, text_table: Any, audio_tables: Any) -> Function:
    tables = _TABLES.sizes(text_table, audio_tables)
    dtype, hidden, streams = tables["dtype"], tables["H"], tables["Q"] + 1
    kernel, rows = f"embed_codes_{dtype}", (tables["Vt"], tables["Va"])
    tile = _EMBED_THREADS * _VECTOR_BYTES // text_table.itemsize
    tiles = min(_ceil_div(hidden, tile), _MAX_GRID_Y)

    def embed_codes(codes: Any) -> Result:
        requests, given, frames = _CODES.sizes(codes).values()
        if given != streams:
            raise ValueError(f"codes must be [B, {streams}, S], not {list(codes.shape)}")
        call = begin()
        out, bad = call.outputs(
            ((requests, frames, hidden), dtype), "an id is under -1 or past its table"
        )
        call.launch(
            kernel,
            (requests * frames, tiles),
            _EMBED_THREADS,
            *(codes, text_table, audio_tables, out, bad, streams, frames, *rows, hidden),
        )
        return call.result(out)

    return embed_codes


_STEPS = {"step_ids": "int32 B W L", "parent_ids": "int32 B W L"}
_FINISHED = {
    "finished_ids": "int32 B 2W L",
    "finished_log_probs": "float32 B 2W L",
    "finished_lengths": "int32 B 2W",
    "finished_cum_log_probs": "float32 B 2W",
    "finished_scores": "float32 B 2W",
    "finished_counts": "int32 B",
}
_TREES = Shapes(**_STEPS, lengths="int32 B", end_ids="int32 B")
_SEARCHES = Shapes(
    **_STEPS,
    step_log_probs="float32 B W L",
    lengths="int32 B W",
    cum_log_probs="float32 B W",
    prompt_lengths="int32 B",
    end_ids="int32 B",
    length_penalties="float32 B",
    done="bool B",
    **_FINISHED,
)
_HYPOTHESES = Shapes(
    **_FINISHED, min_scores="float32 B", done="bool B", cum_log_probs="float32 B W"
)


@_entry("backtrack_beams")
def backtrack_beams(
    begin: Begin, step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any
) -> Result:
    arrays = step_ids, parent_ids, lengths, end_ids
    requests, width, max_length = shape = tuple(_TREES.sizes(*arrays).values())
    segments, sizes = _ceil_div(max_length, _BEAM_SEGMENT), (width, max_length)
    each = (requests, width, segments), "int32"
    scratch = (each, ((requests, width), "int32"), each) if segments > 1 else ()
    call = begin()
    ids, bad, *maps = call.outputs((shape, "int32"), "a length is out of range", *scratch)
    across, exits, ended = maps or (None, None, None)
    grid = requests * segments, _ceil_div(width, _BEAM_GROUP)
    if maps:
        by_slot = grid[0], _ceil_div(width, _BEAM_THREADS)
        given = parent_ids, lengths, across, exits
        call.launch("backtrack_beams_maps", by_slot, _BEAM_THREADS, *given, *sizes)
    call.launch(
        "backtrack_beams", grid, _BEAM_THREADS, *arrays, ids, across, exits, ended, bad, *sizes
    )
    if maps:
        given = ended, lengths, end_ids, ids
        call.launch("backtrack_beams_ends", grid, _BEAM_THREADS, *given, *sizes)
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
    arrays = (
        *(step_ids, parent_ids, step_log_probs, lengths, cum_log_probs),
        *(prompt_lengths, end_ids, length_penalties, done),
        *(finished_ids, finished_log_probs, finished_lengths),
        *(finished_cum_log_probs, finished_scores, finished_counts),
    )
    requests, width, max_length = steps = tuple(_SEARCHES.sizes(*arrays).values())
    segments, beams, sizes = _ceil_div(max_length, _BEAM_SEGMENT), steps[:2], (width, max_length)
    scratch = (((*beams, segments), "int32"), (beams, "int32")) if segments > 1 else ()
    call = begin()
    outputs = call.outputs(
        *((steps, "int32"), (beams, "int32"), (beams, "float32"), (steps, "float32")),
        "a parent, a length or a count is out of range",
        *scratch,
    )
    maps = outputs[5:] or (None, None)
    if scratch:
        by_slot = requests * segments, _ceil_div(width, _BEAM_THREADS)
        call.launch("gather_tree_maps", by_slot, _BEAM_THREADS, parent_ids, lengths, *maps, *sizes)
    grid = requests * segments, _ceil_div(width, _BEAM_GROUP), 2
    call.launch("gather_tree", grid, _BEAM_THREADS, *arrays, *outputs[:5], *maps, *sizes)
    return call.result(outputs[:4])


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
    requests, max_length, width = _HYPOTHESES.sizes(*originals).values()
    wanted, tiles = _copies(requests, width, max_length)
    call = begin()
    copies = call.outputs(*wanted)
    sizes = requests, width, max_length
    call.launch("copy_beam_hypotheses", tiles, _COPY_THREADS, *originals, *copies, *sizes)
    return call.result(copies)


@functools.lru_cache(maxsize=256)
def _copies(requests: int, width: int, max_length: int) -> tuple[list[Any], int]:
    """The shape and dtype of each of the nine, and the tiles that they make in all."""
    wanted = _HYPOTHESES.forms(B=requests, W=width, L=max_length)
    sizes = (math.prod(shape) * np.dtype(dtype).itemsize for shape, dtype in wanted)
    return wanted, sum(_ceil_div(size, _COPY_TILE_BYTES) for size in sizes)


_DRAFTS = {"draft_ids": "int32 S D", "draft_lengths": "int32 S"}
_GREEDY = Shapes(**_DRAFTS, target_ids="int32 S D+1", end_ids="int32 S", batch_slots="int32 B")
_PATHS = Shapes(
    draft_ids="int32 S N-1",
    target_ids="int32 S N",
    paths="int32 S P K",
    end_ids="int32 S",
    batch_slots="int32 B",
)
_SAMPLED = Shapes(
    **_DRAFTS,
    draft_probs="float32|float16 S D V",
    target_probs="float32|float16 S D+1 V",
    accept_draws="float32 S D",
    sample_draws="float32 S",
    batch_slots="int32 B",
)


@_entry("accept_draft_ids")
def accept_draft_ids(
    begin: Begin,
    draft_ids: Any,
    draft_lengths: Any,
    target_ids: Any,
    end_ids: Any,
    batch_slots: Any,
) -> Result:
    arrays = draft_ids, draft_lengths, target_ids, end_ids, batch_slots
    slots, max_drafts, requests = _GREEDY.sizes(*arrays).values()
    call = begin()
    outputs = call.outputs(
        *(((requests, max_drafts + 1), "int32"), (requests, "int32")),
        "a slot or a draft's length is out of range",
    )
    call.launch(
        "accept_draft_ids",
        _ceil_div(requests * _WARP, _DRAFT_THREADS),
        _DRAFT_THREADS,
        *(*arrays, *outputs, requests, slots, max_drafts),
    )
    return call.result(outputs[:2])


@_entry("accept_draft_paths")
def accept_draft_paths(
    begin: Begin, draft_ids: Any, target_ids: Any, paths: Any, end_ids: Any, batch_slots: Any
) -> Result:
    arrays = draft_ids, target_ids, paths, end_ids, batch_slots
    slots, nodes, path_count, depth, requests = _PATHS.sizes(*arrays).values()
    call = begin()
    outputs = call.outputs(
        ((requests, depth), "int32"),
        *((requests, "int32"), (requests, "int32"), (requests, "bool")),
        "a slot or a node is out of range, or a request has no path",
    )
    call.launch(
        "accept_draft_paths",
        _ceil_div(requests * _WARP, _DRAFT_THREADS),
        _DRAFT_THREADS,
        *(*arrays, *outputs, requests, slots, nodes, path_count, depth),
    )
    return call.result(outputs[:4])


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
    arrays = (
        *(draft_ids, draft_lengths, draft_probs, target_probs),
        *(accept_draws, sample_draws, batch_slots),
    )
    slots, max_drafts, vocabulary, requests, dtype = _SAMPLED.sizes(*arrays).values()
    warps = _ceil_div(vocabulary * target_probs.itemsize, _WARP * _VECTOR_BYTES)
    call = begin()
    outputs = call.outputs(
        *(((requests, max_drafts + 1), "int32"), (requests, "int32")),
        "a slot, a length or a token is out of range, or a target's row is empty",
    )
    call.launch(
        f"accept_draft_logits_{dtype}",
        requests,
        min(max(2, warps) * _WARP, _MAX_SAMPLING_THREADS),
        *(*arrays, *outputs, slots, max_drafts, vocabulary),
    )
    return call.result(outputs[:2])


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
    spans, counts, bad = call.outputs(
        ((rows, 2), "int64"), (len(samples), "int64"), "a length is negative, or a chunk is under 1"
    )
    call.launch(
        "chunk_spans",
        _ceil_div(rows, _CLIP_THREADS),
        _CLIP_THREADS,
        *(samples, chunks, tails, offsets, spans, counts, bad, len(samples)),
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
    tokens, bad = call.outputs((len(samples), "int64"), "a chunk is under 1")
    call.launch(
        "salm_tokens",
        _ceil_div(len(samples), _CLIP_THREADS),
        _CLIP_THREADS,
        *(samples, chunks, tokens, bad, len(samples)),
    )
    return call.result(tokens)


@_entry("salm_tokens")
def salm_tokens(begin: Begin, num_samples: int, chunk_samples: int | None) -> Result:
    batch = salm_tokens_many(begin, num_samples, chunk_samples)
    return lambda: int(batch()[0])


def _columns(*values: Any) -> list[Any]:
    """Scalars and arrays as int64 arrays of one length."""
    return list(np.broadcast_arrays(*(np.array(value, np.int64, ndmin=1) for value in values)))


def _ceil_div(count: int, by: int) -> int:
    return -(-count // by)
