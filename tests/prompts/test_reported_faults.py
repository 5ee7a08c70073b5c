"""A port with a fault that was reported in public is caught, and the mended port passes."""

import pytest
from helpers import check, write_port

#: `mended` says whether an entry has the fault.
PORT = """
    import numpy as np

    from portproof.reference import expand_placeholders as markers
    from portproof.reference import mrope_positions as positions
    from portproof.reference import qwen_video_grid as grids

    def _positions(mended, seconds_per_group, **prompts):
        seconds = [s if mended else int(s) for s in seconds_per_group]
        return positions.mrope_positions(seconds_per_group=seconds, **prompts)

    def _chunk(mended, ranges, start, budget):
        for begin, end in ranges:
            if (start <= begin if mended else start < begin) and begin < start + budget < end:
                return begin - start
        return budget

    def _expand(mended, token_ids, pad_ids, counts, wrapper):
        if mended or sum(token in pad_ids for token in token_ids) == len(pad_ids):
            return markers.expand_placeholders(token_ids, pad_ids, counts, wrapper)
        # The items take the first pad tokens, wrapped or not.
        left, hidden = list(pad_ids), []
        for token in token_ids:
            hidden.append(-token - 1 if token in pad_ids and token not in left else token)
            if token in left:
                left.remove(token)
        ids, ranges = markers.expand_placeholders(hidden, pad_ids, counts, None)
        return np.where(ids < 0, -ids - 1, ids), ranges

    def _grid(mended, **video):
        frames, size = video["num_frames"], video["temporal_patch_size"]
        padded = frames + (-frames if mended else frames) % size
        return max(1, padded // size), *grids.qwen_video_grid(**video)[1:]

    def _entry(function, mended):
        return lambda **case: function(mended, **case)

    for _op, _function in [
        ("mrope_positions", _positions),
        ("unsplit_chunk", _chunk),
        ("expand_placeholders", _expand),
        ("qwen_video_grid", _grid),
    ]:
        globals()[f"{_op}__faulty"] = _entry(_function, False)
        globals()[f"{_op}__mended"] = _entry(_function, True)
"""
REPORTS = {
    "transformers#48669": "mrope_positions.times-video-groups",
    "vllm#52306": "unsplit_chunk.splits-no-item",
    "vllm#57740": "expand_placeholders.typed-pads-bind-no-item",
    "vllm#47866": "qwen_video_grid.pads-to-whole-groups",
}


@pytest.fixture(scope="module")
def ran(tmp_path_factory):
    folder = tmp_path_factory.mktemp("reported")
    ops = [f"--op={clause.partition('.')[0]}" for clause in REPORTS.values()]
    return check(write_port(folder, PORT), *ops, "--no-tagged", "--no-shrink", cwd=folder)


@pytest.mark.parametrize("report", REPORTS)
def test_it_is_caught_without_the_case_written_after_it(ran, report):
    assert ran.code == 1, ran.text
    assert ran.row(REPORTS[report], entry="faulty")["verdict"] == "fail"
    assert ran.row(REPORTS[report], entry="mended")["verdict"] == "pass"


def test_the_mended_port_breaks_no_clause(ran):
    verdicts = {row["verdict"] for row in ran.rows if row["entry"] == "mended"}
    assert verdicts <= {"pass", "unsupported"}, ran.text
