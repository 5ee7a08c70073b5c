"""Ports with a publicly reported fault fail the quick profile with the tagged cases off, and the
same ports pass once mended."""

import pytest
from helpers import check, write_port

PORT = """
    from bisect import bisect_left, bisect_right
    from functools import partial
    from itertools import accumulate

    from portproof.reference.chunk_spans import chunk_spans as _chunk_spans
    from portproof.reference.merge_by_time import merge_by_time as _merge_by_time
    from portproof.reference.merge_overlap import merge_overlap as _merge_overlap


    def _clip_times(find_end, chunks, times, sample_rate):
        def place(spans, time, find):
            ends = list(accumulate(end - begin for begin, end in spans))
            sample = min(round(time * sample_rate), ends[-1])
            index = find(ends[:-1], sample)
            return (spans[index][1] - ends[index] + sample) / sample_rate

        def word(spans, start, end):
            start = place(spans, start, bisect_right)
            return start, max(start, place(spans, end, find_end))

        return [[word(spans, *pair) for pair in words] for spans, words in zip(chunks, times)]


    # faster-whisper#1119: an end on a seam went to the later span.
    clip_times__faulty = partial(_clip_times, bisect_right)
    clip_times__mended = partial(_clip_times, bisect_left)


    def merge_by_time__faulty(pieces, times):
        # transformers#31778: the overlap was found from the ids alone.
        ids, kept = list(pieces[0]), list(times[0])
        for left, right, spans in zip(pieces, pieces[1:], times[1:]):
            shared = len(left) + len(right) - len(_merge_overlap([left, right]))
            ids, kept = ids + right[shared:], kept + spans[shared:]
        return ids, kept


    merge_by_time__mended = _merge_by_time


    def _capped_spans(looks, num_samples, chunk_samples, min_tail_samples, max_samples):
        if chunk_samples > max_samples:
            raise ValueError
        fits = chunk_samples + (num_samples - 1) % chunk_samples < max_samples
        return _chunk_spans(num_samples, chunk_samples, min_tail_samples * (fits or not looks))


    # openasr#198: a short tail was folded with no look at the cap.
    capped_spans__faulty = partial(_capped_spans, False)
    capped_spans__mended = partial(_capped_spans, True)


    def conformer_tokens__mended(num_samples, hop_samples, subsampling_factor, causal):
        rows = num_samples // hop_samples
        while subsampling_factor > 1:
            rows, subsampling_factor = (rows + 1 + causal) // 2, subsampling_factor // 2
        return rows


    def conformer_tokens__faulty(num_samples, hop_samples, subsampling_factor, causal):
        # NeMo's vLLM plugin: the settings of one encoder, for all.
        return conformer_tokens__mended(num_samples, hop_samples, 8, False)
"""
BREAKS = {
    "clip_times": "seams-part-words",
    "merge_by_time": "misheard-token-appears-once",
    "capped_spans": "no-span-is-over-the-cap",
    "conformer_tokens": "matches-reference",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    ops = [word for op in BREAKS for word in ("--op", op)]
    return check(write_port(folder, PORT), *ops, "--no-tagged", "--no-shrink", cwd=folder)


@pytest.mark.parametrize(("op", "clause"), BREAKS.items())
def test_the_fault_is_caught_and_the_mended_port_passes(ran, op, clause):
    assert ran.row(f"{op}.{clause}", entry="faulty")["verdict"] == "fail", ran.text
    mended = {row["verdict"] for row in ran.rows if (row["op"], row["entry"]) == (op, "mended")}
    assert mended == {"pass"}, ran.text
