"""Reported bugs, found in the releases that had them with the tagged cases off."""

import pytest
from helpers import check

pytestmark = pytest.mark.upstream

#: By report: the release that had it, one that does not, and the clause and entry that show it.
BUGS = {
    "transformers#31778": (
        "transformers==4.43.4",
        "transformers==4.44.0",
        "merge_by_time.misheard-token-appears-once",
        "whisper",
    ),
    "transformers#46850": (
        "transformers==5.12.0",
        "transformers==5.13.0",
        "image_attention_mask.window-cuts-a-long-image",
        "gemma3",
    ),
    "faster-whisper#1119": (
        "faster-whisper==1.1.1",
        "faster-whisper==1.2.0",
        "clip_times.seams-part-words",
        "segments",
    ),
}


@pytest.mark.parametrize("report", BUGS)
def test_the_old_release_fails_without_the_tagged_case(report, tmp_path):
    old, new, clause, entry = BUGS[report]
    options = "--clause", clause, "--device", "cpu", "--no-known", "--no-tagged", "--strict"
    ran = check(old, new, *options, cwd=tmp_path)
    before, after = (ran.row(clause, backend=backend, entry=entry) for backend in (old, new))
    assert ran.code == 1, ran.text
    assert before["verdict"] in ("fail", "warn"), ran.text
    assert after["verdict"] == "pass", ran.text
    assert report not in str(before)
