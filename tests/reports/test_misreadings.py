"""Ways in which the page could mislead a reader, each tried in Chromium."""

from dataclasses import replace

import helpers
import pytest
from comparison_samples import GEMMA, TESTED, engine_rows, finding, known, release
from report_samples import CORRECT_PORT, WRONG_PORT, bench, report, row, timed

from portproof.reports.format.finding import best_trade, to_pin

pytestmark = pytest.mark.browser

WHISPER = {"model": "Whisper", "model_types": ["whisper"]}
FAILS = {"verdict": "fail"}


def stack(page, label):
    return " ".join(page.locator(f".stack:has(h2:has-text('{label}'))").inner_text().split())


def reported(folder):
    """The page and the headline that `portproof report` makes of the runs in this folder."""
    ran = helpers.portproof("report", ".portproof/runs", "--out=site", "--exit-code", cwd=folder)
    return (folder / "site/index.html").read_text(encoding="utf-8"), ran


def check(folder, source):
    helpers.write_port(folder, source, "port.py")
    return helpers.portproof("check", "port.py", "--sweep-limit=300", cwd=folder).code


def test_a_stack_on_which_less_was_tried_does_not_look_safer(visit):
    findings = [
        finding("cut", ">=1", TESTED, **WHISPER),
        finding("same-cut", ">=1", TESTED, "other", "untried", **WHISPER),
    ]
    models = [*engine_rows("a"), *engine_rows("b", values=FAILS)]
    runs = [
        release("2.0", known("chunk_spans", "cut"), *models, findings=findings),
        release("2.0", known("chunk_spans", "same-cut"), stack="other", findings=findings),
        release("2.0", row(), stack="unfiled", findings=findings),
    ]
    page = visit(runs)
    assert "1 same answer 1 failing" in stack(page, "madeup")
    assert "1 could not be tried" in stack(page, "other")
    for name in ("other", "unfiled"):
        assert "2 not tried" in stack(page, name)
        assert "answer was compared" in stack(page, name)
    assert "None found" not in page.inner_text("#stacks")
    whisper = page.inner_text("#models tr:has(#at-model-whisper)")
    assert "1 defect on file" in whisper
    assert "other: 1 could not be tried" in whisper
    cells = page.locator("tr.op:has-text('chunk_spans') .cell b").all_inner_texts()
    assert cells[:2] == ["◆ known", "◇ effect unknown"]
    summary = report(*runs)["summary.md"]
    assert "| ◆ known (CPU) | ◇ effect unknown (CPU) |" in summary
    assert "| `other 2.0` | 2 not tried |" in summary
    assert "1 could not be tried; no model's answer was compared" in summary
    assert "1 differing to unknown effect" in report(runs[1])["badge.svg"]


def test_engines_are_compared_on_the_models_and_clauses_that_each_ran(visit):
    more = [*engine_rows("a", settings=FAILS), *engine_rows("b"), *engine_rows("c", model=FAILS)]
    fewer = [*engine_rows("a", settings=None), *engine_rows("b", model=FAILS)]
    runs = [release("2.0", *more), release("2.0", *fewer, stack="other")]
    page = visit(runs)
    for text in (page.inner_text("#like-for-like"), report(*runs)["summary.md"].replace("`", "")):
        assert "Of the 2 models" in text
        assert "0 on madeup 2.0 and 1 on other 2.0" in text
    assert "engine settings not tried" in page.inner_text(
        "#models tr:has(#at-model-a) >> td >> nth=1"
    )


def test_with_no_release_to_pin_the_trade_off_is_the_one_that_advise_gives(visit):
    findings = [
        finding("old", "<2", TESTED[:2], fixed_in="2.0", **GEMMA),
        finding("new", ">=2", TESTED[2:], **GEMMA),
        finding("unknown", ">=2", TESTED[2:], grade="untried", **GEMMA),
    ]
    assert (to_pin(findings, "1.0"), best_trade(findings, "1.0").version) == (None, "2.0")
    page = visit([release("1.0", row(), findings=findings)], "#model-gemma3")
    assert page.inner_text("dialog .band[open] .pin").strip() == (
        "No tested release does better in every way. "
        "madeup==2.0 fixes 1 of the 1, but brings Made-up defect new. "
        "That release brings what could not be tried: Made-up defect unknown."
    )


@pytest.mark.parametrize(("versions", "reaches"), [(">=2", True), ("<2", False)])
def test_a_defect_in_code_that_a_stack_calls_reaches_its_users(visit, versions, reaches):
    """The stack `other` runs with madeup 2.0."""
    findings = [finding("inner", versions, [], through=["other"], **GEMMA)]
    made = release("9.0", *engine_rows("gemma3"), stack="other", findings=findings)
    page = visit([made])
    assert ("1 from madeup" in stack(page, "other")) == reaches
    assert ("1 defect on file" in page.inner_text("#models")) == reaches
    assert ("1 more in packages that it calls" in report(made)["summary.md"]) == reaches
    page.click("#at-model-gemma3")
    text = page.inner_text("dialog")
    heading = "Defects in code that it calls" if reaches else "In other releases"
    assert f"Made-up defect inner\nin madeup {versions}" in text.partition(heading)[2]
    assert "is on file" not in text


def test_a_defect_that_was_never_looked_for_is_neither_worse_nor_absent(visit):
    findings = [
        finding("brought", ">=2", TESTED[2:]),
        replace(finding("unsought", ">=2", TESTED[2:], **GEMMA), not_in=[]),
    ]
    page = visit([release(version, row(), findings=findings) for version in ("1.0", "2.0")])
    assert "worse brings 1 finding" in page.inner_text("#changes")
    assert "1 finding of one, never looked for in the other" in page.inner_text("#changes")
    page.click("#changes a")
    assert page.locator("dialog .worse li a").all_inner_texts() == ["Made-up defect brought"]
    assert page.locator("dialog .worse + .unsure li a").all_inner_texts() == [
        "Made-up defect unsought"
    ]
    assert "never looked for in 1.0" in page.inner_text("dialog .unsure")
    page.evaluate("go('model-gemma3--madeup--1.0')")
    band = page.inner_text("dialog .band[open]")
    assert ("1 never looked for" in band, "none on file" in band) == (True, False)
    assert "Made-up defect unsought" in band


def test_the_latest_run_of_a_port_counts_and_it_has_only_its_own_op(visit, tmp_path):
    assert check(tmp_path, WRONG_PORT) == 1
    text, ran = reported(tmp_path)
    assert (ran.code, "1 unexplained failure" in stack(visit(text), "port.py")) == (1, True)
    assert check(tmp_path, CORRECT_PORT) == 0
    text, ran = reported(tmp_path)
    assert (ran.code, "1 op conforms" in ran.text) == (0, True), ran.text
    page = visit(text)
    assert page.locator("main .fail:visible:not(.legend *)").count() == 0
    assert "None found 1 of 1 op passed" in stack(page, "port.py")
    assert page.inner_text(".facts").startswith("1 op, ")
    assert "leaves out 1 run" in page.inner_text(".facts")
    assert page.locator("tr.op th").all_inner_texts() == ["chunk_spans"]
    assert "not offered |" not in (tmp_path / "site/summary.md").read_text(encoding="utf-8")


def test_a_port_that_always_raises_was_checked_and_failed(visit, tmp_path):
    source = "def chunk_spans(num_samples, chunk_samples, min_tail_samples):\n    raise KeyError\n"
    assert check(tmp_path, source) == 1
    page = visit(reported(tmp_path)[0])
    assert "0 of 1 op passed 1 failing" in stack(page, "port.py")
    assert "othing was checked" not in page.text_content("main")


def test_the_slowest_calls_say_that_they_leave_out_waits(visit):
    one = timed(0.002)
    made = bench(replace(one, timing=replace(one.timing, tail=0.001)))
    page = visit([made])
    page.click("#latency summary")
    for text in (page.inner_text("#latency"), report(made)["summary.md"]):
        assert "lowest 1%, less waits" in text
        assert "less any time that they waited for a core" in text


def test_a_chart_names_its_workloads_sizes(visit, tmp_path):
    timing = ["bench", "numpy", "--op=gather_tree", "--rounds=3", "--out=.portproof/runs/times"]
    assert helpers.portproof(*timing, cwd=tmp_path).code == 0
    sizes = visit(reported(tmp_path)[0]).inner_text(".chart .sizes >> nth=0")
    assert sizes.startswith("steps = 64, 256")
    for text in (sizes, (tmp_path / "site/summary.md").read_text(encoding="utf-8")):
        assert "beams = 4" in text


def test_a_chart_of_an_older_benchmark_names_the_workload_that_it_grew_from(visit):
    told = {1: "as hour, with seconds = 1", 3600: "an hour in 30 s chunks"}
    series = {"series": "seconds", "unit": "seconds"}
    times = [timed(1, workload=f"w{n}", summary=s, size=n, **series) for n, s in told.items()]
    sizes = visit([bench(*times)]).inner_text(".chart .sizes")
    assert sizes == "seconds = 1 and 3,600; an hour in 30 s chunks"


@pytest.mark.parametrize("scripts", [True, False], ids=["scripts", "no scripts"])
@pytest.mark.parametrize(
    "id", ["finding-shared", "model-gemma3--madeup", "answer-family_2--madeup-2.0"]
)
def test_a_panel_that_a_link_opens_takes_the_keyboards_focus(visit, scripts, id):
    by_address = visit(fragment=f"#{id}", java_script_enabled=scripts)
    by_link = visit(java_script_enabled=scripts)
    by_link.locator(f"main > section a[href='#{id}']").first.press("Enter")
    for page in (by_address, by_link):
        page.wait_for_selector(f"[id='{id}']:focus")
        page.keyboard.press("Tab")
        assert page.locator(".panel:visible :focus").count() == 1
