"""Bugs that shipped: a release that has one fails a clause that a later release passes."""

from dataclasses import dataclass

import pytest
from helpers import check, portproof

pytestmark = pytest.mark.upstream


@dataclass(frozen=True)
class Bug:
    old: str
    new: str
    op: str
    entry: str
    #: The report whose case shows it, and the sweep that shows it without that case.
    tag: str
    sweep: str

    def check(self, folder, *options):
        return check(self.old, self.new, "--op", self.op, "--device", "cpu", *options, cwd=folder)

    def rows(self, ran, backend):
        rows = [row for row in ran.rows if (row["backend"], row["entry"]) == (backend, self.entry)]
        return {row["clause"].partition(".")[2]: row for row in rows if row["cases"]}


BUGS = [
    Bug(
        "transformers==4.26.1",
        "transformers==4.46.3",
        "overlap_spans",
        "default",
        "transformers#21568",
        "every-length",
    ),
    Bug(
        "transformers==4.46.3",
        "transformers==4.47.0",
        "llava_next_image_tokens",
        "encoder",
        "transformers#34522",
        "every-size",
    ),
    Bug(
        "vllm==0.30.0",
        "vllm==0.33.0",
        "qwen2_audio_tokens",
        "estimator",
        "vllm#56912",
        "every-length",
    ),
]
each_bug = pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.op)


@each_bug
def test_the_old_release_fails_without_the_tagged_case(bug, tmp_path):
    ran = bug.check(tmp_path, "--no-known", "--no-tagged")
    old, new = bug.rows(ran, bug.old), bug.rows(ran, bug.new)
    assert ran.code == 1, ran.text
    assert (old[bug.sweep]["verdict"], new[bug.sweep]["verdict"]) == ("fail", "pass"), ran.text
    assert bug.tag not in str(old)


@each_bug
def test_the_tagged_case_breaks_and_the_findings_cover_every_failure(bug, tmp_path):
    ran = bug.check(tmp_path, "--strict")
    old, new = bug.rows(ran, bug.old), bug.rows(ran, bug.new)
    assert ran.code == 1, ran.text
    assert ran.with_verdict("fail") + ran.with_verdict("error") == [], ran.text
    for clause in ("matches-reference", bug.sweep):
        assert (old[clause]["verdict"], new[clause]["verdict"]) == ("known", "pass"), ran.text
    assert f"breaks on the case written after {bug.tag}" in old["matches-reference"]["notes"]


def test_bisect_names_the_release_that_fixed_llava(tmp_path):
    words = "bisect transformers 4.46.3 4.49.0 --op llava_next_image_tokens"
    ran = portproof(*words.split(), cwd=tmp_path)
    assert (ran.code, ran.text.split()[-1]) == (0, "4.47.0"), ran.text
