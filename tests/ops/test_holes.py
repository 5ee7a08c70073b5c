"""Faults that only a huge table, a malformed array, a NaN or a kept result can show."""

import numpy as np
import pytest
from helpers import check, portproof, write_port

from portproof.adapters.process.protocol.sparse import block_of, sparse
from portproof.adapters.process.protocol.values import arrays_in
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.files import casefile

PORT = """
    import os
    from functools import partial

    import numpy as np

    from portproof.reference.accept_draft_ids import accept_draft_ids as _ids
    from portproof.reference.accept_draft_logits import accept_draft_logits as _logits
    from portproof.reference.accept_draft_paths import accept_draft_paths as _paths
    from portproof.reference.beam_score import beam_score as _score
    from portproof.reference.chunk_spans import chunk_spans as _spans
    from portproof.reference.embed_codes import embed_codes as _embed
    from portproof.reference.image_attention_mask import image_attention_mask as _mask
    from portproof.reference.quiet_spans import quiet_spans as _quiet


    def _rows(table, indices, offset_type):
        size = table[0].size
        offsets = (np.asarray(indices, np.int64) * size).astype(offset_type).astype(np.int64)
        rows = table.reshape(-1)[offsets[:, None] + np.arange(size)]
        return rows.reshape(-1, *table.shape[1:])


    def _by_offset(op, offset_type, batch_slots, **tables):
        own = {name: _rows(table, batch_slots, offset_type) for name, table in tables.items()}
        return op(batch_slots=np.arange(len(batch_slots)), **own)


    def _embed_by_offset(offset_type, codes, text_table, audio_tables):
        text = _rows(text_table, np.maximum(codes[:, 0].ravel(), 0), offset_type)
        ids = codes.copy()
        ids[:, 0] = np.where(codes[:, 0] < 0, -1, np.arange(len(text)).reshape(ids[:, 0].shape))
        return _embed(ids, text, audio_tables)


    def _quiet_by_offset(offset_type, samples, max_samples, search_samples, window_samples):
        start = max_samples - search_samples
        rest = _rows(samples, range(start, len(samples)), offset_type)
        (_, cut), _ = _quiet(np.r_[np.float32(0), rest], search_samples + 1, search_samples, 8)
        return [(0, start + cut - 1), (start + cut - 1, len(samples))]


    for _name, _type in {"int32": np.int32, "uint32": np.uint32, "mended": np.int64}.items():
        globals()[f"accept_draft_ids__{_name}"] = partial(_by_offset, _ids, _type)
        globals()[f"accept_draft_logits__{_name}"] = partial(_by_offset, _logits, _type)
        globals()[f"accept_draft_paths__{_name}"] = partial(_by_offset, _paths, _type)
        globals()[f"embed_codes__{_name}"] = partial(_embed_by_offset, _type)
        globals()[f"quiet_spans__{_name}"] = partial(_quiet_by_offset, _type)


    def accept_draft_ids__copies(**case):
        return _ids(**{name: array.copy() for name, array in case.items()})


    def accept_draft_ids__aborts(**case):
        try:
            return accept_draft_ids__copies(**case)
        except MemoryError:
            os.abort()


    def accept_draft_ids__asserts(**case):
        if int(case["batch_slots"].max()) * case["draft_ids"][0].size >= 2**31:
            os.abort()
        return accept_draft_ids__mended(**case)


    def accept_draft_ids__throws(**case):
        raise RuntimeError("an illegal memory access was encountered")


    def accept_draft_logits__past_the_end(**case):
        # vllm#45060: no token beats a NaN, so the padding after the last one wins.
        ids, lengths = _logits(**case)
        if np.isnan(case["target_probs"][0, lengths[0] - 1]).all():
            ids[0, lengths[0] - 1] = case["target_probs"].shape[2]
        return ids, lengths


    def accept_draft_logits__refuses_nan(**case):
        if np.isnan(case["target_probs"][case["batch_slots"], :2]).any():
            raise ValueError("NaN")
        return _logits(**case)


    def image_attention_mask__image_last(is_image, sliding_window):
        # transformers#46850: the image was laid over the window.
        whole = _mask(is_image, None)
        return _mask(is_image, sliding_window) | whole & whole.swapaxes(1, 2)


    image_attention_mask__mended = _mask
    beam_score__broadcasts, beam_score__mended = _score.__wrapped__, _score
    _kept = []


    def chunk_spans__one_list(**case):
        _kept[:] = _spans(**case)
        return _kept


    chunk_spans__mended = _spans
"""
OFFSETS = "offsets-pass-32-bits"
TABLES = [
    "accept_draft_ids",
    "accept_draft_logits",
    "accept_draft_paths",
    "embed_codes",
    "quiet_spans",
]
CLAUSES = [
    OFFSETS,
    "nan-gives-a-real-token",
    "beam_score.refuses-malformed-arrays",
    "chunk_spans.result-outlives-the-next-call",
    "window-cuts-a-long-image",
]


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("holes")
    clauses = [f"--clause={clause}" for clause in CLAUSES]
    return check(write_port(folder, PORT), *clauses, "--no-tagged", "--jobs=1", cwd=folder)


@pytest.mark.parametrize("op", TABLES)
def test_a_32_bit_offset_fails_and_a_64_bit_one_passes(ran, op):
    rows = [ran.row(f"{op}.{OFFSETS}", entry=entry) for entry in ("int32", "uint32", "mended")]
    assert [row["verdict"] for row in rows] == ["fail", "fail", "pass"], ran.text


@pytest.mark.parametrize("entry", ["copies", "aborts"])
def test_a_port_that_runs_out_of_memory_is_not_judged(ran, entry):
    row = ran.row(f"accept_draft_ids.{OFFSETS}", entry=entry)
    assert (row["verdict"], row["cases"], row["capped"]) == ("unsupported", 0, 2), ran.text


@pytest.mark.parametrize(("entry", "kind"), [("asserts", "crashed"), ("throws", "raised")])
def test_a_port_that_gives_up_with_memory_to_spare_fails(ran, entry, kind):
    row = ran.row(f"accept_draft_ids.{OFFSETS}", entry=entry)
    assert (row["verdict"], row["failure"]["kind"]) == ("fail", kind), ran.text


@pytest.mark.parametrize(
    ("clause", "faulty", "mended"),
    [
        (CLAUSES[1], "past_the_end", ["mended", "refuses_nan"]),
        (CLAUSES[2], "broadcasts", ["mended"]),
        (CLAUSES[3], "one_list", ["mended"]),
        (CLAUSES[4], "image_last", ["mended"]),
    ],
)
def test_the_fault_is_warned_of_and_the_mended_port_passes(ran, clause, faulty, mended):
    assert ran.row(clause, entry=faulty)["verdict"] == "warn", ran.text
    assert {ran.row(clause, entry=entry)["verdict"] for entry in mended} == {"pass"}, ran.text


def test_a_huge_case_is_saved_as_its_recipe_and_replays(ran):
    saved = ran.out / ran.row(f"accept_draft_ids.{OFFSETS}", entry="int32")["failure"]["case_file"]
    assert saved.stat().st_size < 2000
    replayed = portproof("replay", saved, "port.py", cwd=ran.out.parent)
    assert (replayed.code, "lengths differs" in replayed.text) == (1, True), replayed.text


def test_a_recipe_survives_a_file_but_not_a_slice():
    array = casefile.decode(casefile.encode(sparse((3, 4), np.array([[1, 2]], np.int32))))
    assert array.tolist() == [[0, 0, 0, 0], [0, 0, 0, 0], [0, 0, 1, 2]]
    assert (block_of(array).tolist(), block_of(array[1:])) == ([[1, 2]], None)


@pytest.mark.parametrize("shape", [[2**40], [2, 2], [-1]])
def test_a_recipe_of_no_sensible_shape_is_refused(shape):
    with pytest.raises(UsageError, match="no shape"):
        casefile.decode({"$zeros": shape, "ending": casefile.encode(np.ones(1))})


@pytest.mark.parametrize("op", registry.every_op(), ids=lambda op: op.name)
def test_every_op_with_arrays_is_tried_on_other_layouts(op):
    has_arrays = any(list(arrays_in(case)) for case in op.cases.each("quick"))
    assert has_arrays == ("takes-strided-inputs" in {clause.name for clause in op.clauses})
