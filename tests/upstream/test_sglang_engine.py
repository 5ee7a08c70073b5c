"""SGLang's real engine on tiny checkpoints."""

import pytest
from helpers import check

pytestmark = pytest.mark.upstream


def test_images_agree_and_known_defects_are_named(tmp_path):
    passing = ["generate.same-after-a-resize", "generate.finds-the-beams"]
    known = ["generate.matches-reference", "video_values.at-any-rate"]
    chosen = [f"--clause={name}" for name in passing + known]
    ran = check("sglang", "--model=qwen2_5_vl", *chosen, "--device=cpu", "--jobs=1", cwd=tmp_path)
    assert ran.code == 0, ran.text
    for clause in passing:
        row = ran.row(clause)
        assert (row["verdict"], row["ran_on"]) == ("pass", "emulated"), ran.text
        assert any("stood in" in note for note in row["notes"])
    assert sorted(ran.with_verdict("known")) == known
    assert ran.row(known[1])["findings"] == ["sglang-resizes-video-bilinearly"]
    assert "sglang-qwen2-5-vl-video-taken-as-24-fps" in ran.row(known[0])["findings"]
