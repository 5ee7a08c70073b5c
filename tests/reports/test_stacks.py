"""Who answers for what: scores, defects and pins by package, and runs of models and of inputs."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest
from comparison_samples import (
    FINDINGS,
    comparison,
    engine_rows,
    known,
    model_rows,
    own_inputs,
    release,
    unbuilt,
)
from report_samples import report, row, run

from portproof.reports.format.finding import Finding
from portproof.reports.format.model import BackendRecord
from portproof.reports.scores import matrix, stacks
from portproof.reports.views import badge
from portproof.reports.views.site import changes, models


def built(*runs):
    return {stack.name: stack for stack in stacks.build(matrix.build(runs))}


def ids(findings):
    return sorted(finding.id for finding in findings)


@pytest.fixture(scope="module")
def found():
    return built(*comparison()[:-1])


def test_a_package_answers_only_for_its_own_code(found):
    assert list(found) == ["madeup", "madeup-plugin", "port.py"]
    assert ids(found["madeup"].releases[1].defects.open) == ["unfixed"]
    (plugin,) = found["madeup-plugin"].releases
    assert ids(plugin.defects.open) == ["plugin"]
    assert (plugin.version, plugin.ops.clean, plugin.ops.checked) == ("7.0", 0, 1)
    assert [(r.ops.clean, r.ops.checked) for r in found["madeup"].releases[:2]] == [(2, 4), (1, 3)]


def test_a_defect_of_another_package_is_not_counted_where_it_was_met():
    (only,) = built(release("2.5", known("chunk_spans", "plugin")))["madeup"].releases
    assert (ids(only.borrowed), ids(only.defects.open)) == (["plugin"], ["unfixed"])


def test_headlines_count_harmful_defects_alone_with_open_and_fixed_apart(found):
    old, new, _ = found["madeup"].releases
    assert (old.defects.words, new.defects.words) == ("3 fixed later", "1 open, 1 fixed later")
    assert ids(new.defects.minor) == ["invalid"]


def test_a_finding_with_no_grade_is_neither_harmful_nor_nothing():
    made = release("1.0", known("chunk_spans", "old"), findings=[Finding("old", "Old", "madeup")])
    assert built(made)["madeup"].releases[0].defects.words == "1 could not be tried"
    assert "None found" not in report(made)["index.html"]


def test_what_is_on_file_today_grades_a_stored_finding():
    stored = release(
        "1.0", known("chunk_spans", "early"), findings=[Finding("early", "", "madeup")]
    )
    (stack,) = stacks.build(matrix.build([stored], FINDINGS))
    assert stack.releases[0].defects.words == "3 fixed later"
    assert matrix.build([run(row())], FINDINGS).findings == {}


def test_an_op_that_breaks_only_on_invalid_input_is_counted_apart():
    made = release("2.5", known("chunk_spans", "invalid"), known("beam_score", "unfixed"))
    (only,) = built(made)["madeup"].releases
    assert [(count, words) for _, count, words in only.ops.shortfalls] == [
        (1, "known to fail"),
        (1, "with a minor difference"),
    ]


def test_our_own_caps_and_adapters_are_not_held_against_a_backend():
    supplied = row("unsupported", clause="pads", skip="not-applicable", supplied=True)
    ours = [row(capped=7), supplied, row(op="beam_score", declined=2)]
    record = BackendRecord("port", "port", target="/port.py")
    (only,) = built(run(*ours, backends=[record]))["port"].releases
    assert [cell.state for _, cell in only.cells] == ["pass", "partial"]
    assert only.unchecked == [
        "1 clause left to Portproof's adapter",
        "7 cases over Portproof's own size caps",
        "2 cases declined, in beam_score",
    ]


def test_a_run_from_before_caps_were_counted_apart_does_not_blame_the_backend():
    (only,) = built(run(row(declined=2)))["port"].releases
    assert only.unchecked == ["2 cases declined or over Portproof's own size caps, in chunk_spans"]


def test_a_clause_needs_a_gpu_until_some_run_gave_it_one(found):
    old, new, served = found["madeup"].releases
    assert (old.need_a_gpu, new.need_a_gpu) == (1, 0)
    assert (old.places, new.places) == ("a CPU", "a CPU, Made-up GPU and stand-ins for GPU kernels")
    assert served.places == "a server whose hardware is not known"
    for name in ("index.html", "summary.md"):
        assert "No GPU was used" in report(comparison()[0])[name]
        assert "No GPU was used" not in report(*comparison())[name]
        assert "No GPU was used" not in report(comparison()[0], comparison()[4])[name]


def test_a_run_of_one_op_has_the_same_defects_and_says_what_it_left_out(found):
    made = release("1.0", row(), ops=["chunk_spans"])
    (only,) = built(made)["madeup"].releases
    assert ids(only.findings) == ids(found["madeup"].releases[0].findings)
    assert "4 ops not run" in report(made)["index.html"]
    assert "4 ops not run" in report(made)["summary.md"]


def test_two_releases_side_by_side(found):
    (change,) = changes.of(found["madeup"])
    ways = (change.better, change.worse, change.only_old, change.only_new[:1])
    assert [[line.subject for line in lines] for lines in ways] == [
        ["beam_score"],
        ["chunk_spans"],
        ["llava_onevision_image_tokens"],
        ["embed_codes"],
    ]
    assert [ids(some) for some in (change.fixed, change.brought, change.kept)] == [
        ["early", "general"],
        ["unfixed"],
        ["shared"],
    ]


def bands(model, *runs):
    grid = matrix.build(runs)
    (one,) = [m for m in models.build(grid, stacks.build(grid)) if m.title == model]
    return [
        (band.versions, ids(band.defects.harmful + band.defects.untried), band.pin)
        for band in one.stacks[0].bands
    ]


def test_a_model_has_the_defects_that_it_shares_and_the_pin_ends_them_all():
    assert bands("Gemma 3", comparison()[0]) == [
        (["2.5"], [], None),
        (["1.5", "2.0"], ["shared"], "2.5"),
        (["1.0"], ["early", "general", "shared"], "2.5"),
    ]


def test_findings_with_no_model_types_are_matched_by_their_headings():
    old = [replace(finding, grade=None, model_types=[]) for finding in FINDINGS[:2]]
    made = release("1.0", row(), findings=old)
    assert bands("Gemma 3", made)[-1][:2] == (["1.0"], ["early", "shared"])
    assert bands("LLaVA", made)[-1][:2] == (["1.0", "1.5", "2.0"], ["shared"])


def test_addresses_are_names_that_other_runs_do_not_move():
    old, *others = comparison()
    for runs in ([old], [*reversed(others), old]):
        assert 'id="cell-madeup-1.0--beam_score"' in report(*runs)["index.html"]
    twice = report(old, replace(old, seed=1))["index.html"]
    assert 'id="cell-madeup-1.0--beam_score~2"' in twice


@pytest.mark.parametrize(
    ("rows", "words", "colour"),
    [
        ([*model_rows("a"), *model_rows("b")], "2 models compared on inputs only<", badge.GREEN),
        ([row(), *engine_rows("a", "gpu")], "1 op conforms, same answer for 1 model<", badge.GREEN),
        (engine_rows("a"), "same answer for 1 model (some emulated)", badge.GREEN),
        ([*engine_rows("a"), *unbuilt("b")], "for 1 model, 1 not tried", badge.AMBER),
        (model_rows("a", "warn", "defaults"), "for 0 models, 1 with a warning", badge.AMBER),
        ([*model_rows("a", "fail"), *model_rows("b", "fail")], "2 models failing", badge.RED),
    ],
)
def test_the_badge_counts_models_apart_from_ops(rows, words, colour):
    drawn = report(run(*rows))["badge.svg"]
    assert words in drawn
    assert colour in drawn


def test_each_model_has_its_own_tests_and_its_own_line():
    files = report(
        run(*model_rows("a", "fail"), *model_rows("b", settings="defaults"), *unbuilt("c"))
    )
    cases = ElementTree.fromstring(files["junit.xml"]).iter("testcase")
    names = [(case.get("classname"), case.get("name")) for case in cases]
    assert len(set(names)) == len(names) == 73
    assert "`estimator for a`" in files["summary.md"]
    for name in ("index.html", "summary.md"):
        assert "class defaults" in files[name].partition("Answer not compared")[2]
        assert "its processor needs a made-up package" in files[name]
    assert "video: estimate, placeholders, encoder, options, batches" in files["index.html"]


def test_runs_of_some_models_each_make_one_column_and_leave_no_op_out():
    parts = [release("1.0", *model_rows(name)) for name in "ab"]
    parts = [replace(part, clause_counts={"audio_tokens": 6}) for part in parts]
    assert built(*parts)["madeup"].releases[0].not_run == []
    assert "| model | `madeup 1.0` |\n" in report(*parts)["summary.md"]
    assert len(built(*parts, comparison()[1])["madeup"].releases[0].not_run) == 5


def test_an_affected_input_fails_in_every_format_though_the_failure_is_known():
    files = report(own_inputs(3))
    for text in ("index.html", "summary.md", "junit.xml", "badge.svg"):
        assert "3 of 1,000 inputs affected" in files[text]
    assert badge.RED in files["badge.svg"]
    assert "line 3: height=88" in ElementTree.fromstring(files["junit.xml"]).find(".//failure").text


def test_a_run_of_inputs_says_nothing_of_an_op_as_a_whole():
    files = report(own_inputs(0))
    assert (badge.GREEN in files["badge.svg"], "conform" in files["badge.svg"]) == (True, False)
    assert built(own_inputs(0)) == {}
    assert badge.AMBER in report(own_inputs(0, unjudged=5))["badge.svg"]
