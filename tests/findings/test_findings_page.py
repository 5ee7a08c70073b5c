"""Each bundled finding is graded, says what was tested, and is counted as its grade says."""

import re
from dataclasses import replace

import pytest
from helpers import ROOT

from portproof.conformance.known import findings_page, record
from portproof.conformance.known.catalogue import backend_of, bundled

FINDINGS, KNOWN = bundled()
BY_ID = {finding.id: finding for finding in FINDINGS}
README = (ROOT / "README.md").read_text("utf-8")
each_finding = pytest.mark.parametrize("finding", FINDINGS, ids=lambda finding: finding.id)


def test_the_page_is_current():
    page = (ROOT / "docs" / "findings.md").read_text("utf-8")
    assert page == findings_page.page(page), f"renew it: {findings_page.COMMAND}"


def test_the_readme_counts_the_harmful_findings_alone():
    assert findings_page.readme(README) == README, f"renew it: {findings_page.COMMAND}"
    fixes = [finding.fixed_in for finding in FINDINGS if finding.harmful]
    words = " ".join(README.split())
    assert re.findall(r"(\d+) defects", words) == [str(len(fixes))]
    assert f"{fixes.count(None)} still open, and {len(fixes) - fixes.count(None)} fixed" in words


def test_the_count_follows_the_grades():
    one = replace(FINDINGS[0], package="vllm", grade="wrong-answer", fixed_in=None)
    some = [one, replace(one, fixed_in="2"), replace(one, grade="stated-limit", package="moshi")]
    some += [replace(one, grade="negligible"), replace(one, grade="untried", package="sglang")]
    assert findings_page.headline(some) == (
        "2 defects",
        "that give a wrong answer or a failed request, in releases of vLLM: 1 still open, and 1 "
        "fixed upstream. Each has a script that shows it. The effect of 1 more could not be tried.",
    )


def test_ids_are_unique():
    assert len(BY_ID) == len(FINDINGS)


@pytest.mark.parametrize("finding", [f for f in FINDINGS if f.harmful], ids=lambda f: f.id)
def test_a_finding_is_fit_for_an_upstream_report(finding):
    wanted = "title grade package model effect trigger expected actual why workaround prints"
    assert [name for name in wanted.split() if not getattr(finding, name)] == []
    assert "portproof" not in finding.snippet.lower()
    compile(finding.snippet, finding.id, "exec")


@pytest.mark.parametrize("finding", [f for f in FINDINGS if f.harmful], ids=lambda f: f.id)
def test_a_counted_finding_has_a_remedy_that_was_run(finding):
    if finding.workaround_prints:
        assert finding.worked_around_in, f"run {record.COMMAND}"
    else:  # It must not offer one that was never run.
        assert finding.workaround.startswith("Upgrade" if finding.fixed_in else "None is known")


@each_finding
def test_a_finding_is_graded_by_its_effect(finding):
    assert finding.grade not in (None, "reachable", "defaults-only")
    assert finding.effect or finding.grade not in ("negligible", "untried"), "say why in `effect`"


@each_finding
def test_a_finding_was_looked_for(finding):
    assert finding.seen_in or (finding.not_in and not finding.harmful), f"run {record.COMMAND}"


def test_the_record_holds_nothing_else():
    assert record.read().keys() == BY_ID.keys()


@each_finding
def test_a_finding_breaks_a_clause(finding):
    assert any(known.finding == finding.id for known in KNOWN)


def test_a_finding_that_excuses_another_stack_says_that_it_reaches_its_users():
    for known in KNOWN:
        finding = BY_ID[known.finding]
        assert known.backend == backend_of(finding) or finding.reaches_users_of(known.backend)
    assert not BY_ID["prompt-lookup-drafts-placeholders"].reaches_users_of("vllm")


def test_what_the_stack_never_calls_or_refuses_first_is_no_defect():
    for id in (
        "pipeline-merge-longer-piece",
        "pipeline-merge-across-silence",
        "personaplex-skips-a-missing-table",
    ):
        assert BY_ID[id].grade == "unreachable"
    assert BY_ID["pipeline-never-merges-overlaps"].harmful
    assert BY_ID["pipeline-merge-longer-piece"].affects("4.25.1")


def test_everyday_inputs_are_held_against_each_trigger():
    assert BY_ID["llava-unpadding-rounds-down"].reach == (
        "Reached by none of 30 common camera and screen sizes."
    )
    # Chunks of 30 s start every 20 s, so they end at 30, 50, 70 and 90 s.
    assert BY_ID["chunk-iter-exact-fit"].reach == (
        "Reached by 2 of 30 usual clip lengths: 30 s and 90 s."
    )
    assert BY_ID["qwen2-audio-past-30s"].common_reached[:2] == ["33.148 s", "45 s"]
    assert "1920 × 1080" in BY_ID["gemma3-estimate-ignores-crops"].common_reached
    assert BY_ID["gemma3-newline-after-image"].reach is None
    # Only an item that is larger than the encoder cache is rejected. These are the sizes for which
    # LFM2-VL's processor writes over 2,048 tokens.
    assert BY_ID["lfm2-vl-maximum-is-one-tile"].common_reached == [
        *("1366 × 768", "1600 × 900", "1920 × 1080", "2560 × 1440", "3840 × 2160"),
        *("1080 × 1920", "1080 × 2400", "1170 × 2532", "1290 × 2796"),
    ]
    assert BY_ID["audio-maximum-is-30s"].reach.startswith("Reached by 5 of 30")
    # Its region is every size, though not every size fails.
    assert BY_ID["internvl-maximum-is-one-tile"].reach is None
    # 1,600 pixels are scaled to 1,540, which is 110 patches, and 900 to 62 patches.
    assert "1600 × 900" not in BY_ID["mistral3-drops-a-partial-row"].common_reached
