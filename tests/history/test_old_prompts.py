"""Bugs in positions and prefill that shipped, found without the cases written after them."""

import pytest
from helpers import check

pytestmark = pytest.mark.upstream


@pytest.mark.parametrize(
    ("old", "new", "op", "broken"),
    [
        # transformers#48669, and text that overlaps a long video.
        (
            "transformers==5.17.0",
            "transformers==5.27.1",
            "mrope_positions",
            [("qwen2.5-vl", "every-rate"), ("qwen2-vl", "decoding-goes-on-from-the-offset")],
        ),
        # vllm#52306, and an item that is split for being in the encoder cache.
        (
            "vllm==0.30.0",
            "vllm==0.35.0",
            "unsplit_chunk",
            [("new-items", "every-chunk"), ("cached-items", "splits-no-item")],
        ),
    ],
    ids=["mrope_positions", "unsplit_chunk"],
)
def test_the_old_release_fails_and_the_findings_cover_it(old, new, op, broken, tmp_path):
    options = "--op", op, "--device", "cpu", "--no-tagged"
    ran = check(old, new, *options, "--no-known", cwd=tmp_path)
    assert ran.code == 1, ran.text
    for entry, clause in broken:
        verdicts = [ran.row(clause, backend=name, entry=entry)["verdict"] for name in (old, new)]
        assert verdicts == ["fail", "pass"], ran.text
    excused = check(old, *options, cwd=tmp_path)
    assert excused.code == 0, excused.text
