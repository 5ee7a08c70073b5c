"""What the page, the Markdown and the XML say, as their parsers read them."""

import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from report_samples import (
    HARDWARE,
    NASTY,
    bench,
    every_kind_of_run,
    everything,
    report,
    row,
    run,
    timed,
)

from portproof.reports.format.bench_model import Decision, Gate
from portproof.reports.format.model import BackendRecord, Package
from portproof.reports.scores import latency
from portproof.reports.scores.diff import compare
from portproof.reports.text import one_line
from portproof.reports.views import markdown
from portproof.reports.views.site import charts

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)


class Parsed(HTMLParser):
    def __init__(self, page):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.fixture(scope="module")
def plain():
    return report(*every_kind_of_run("plain"))


@pytest.fixture(scope="module")
def nasty():
    return report(*every_kind_of_run(NASTY))


def test_text_stays_text_in_the_page(plain, nasty):
    before, after = (Parsed(files["index.html"]) for files in (plain, nasty))
    inline = {"wbr", "code"}  # long names wrap, and backticks in prose are set as code
    assert sorted(t for t in after.tags if t not in inline) == sorted(
        t for t in before.tags if t not in inline
    )
    assert {name for name, _ in after.attributes} == {name for name, _ in before.attributes}
    assert "<script>window.hit=1</script>" in after.text
    assert "\\x1b[2J\\x00\\u202e\\ud800" in after.text


def test_no_file_has_a_control_character(nasty):
    for name, text in nasty.items():
        assert not re.search("[\x00-\x08\x0b-\x1f\u202e\uffff]", text), name


def test_every_link_leads_into_the_report(nasty):
    attributes = Parsed(nasty["index.html"]).attributes
    ids = [value for name, value in attributes if name == "id"]
    assert len(ids) == len(set(ids))
    known = {f"#{id}" for id in ids} | {*nasty} | {f"./{name}" for name in nasty}
    links = {value for name, value in attributes if name in ("href", "src")}
    assert {link for link in links if not link.startswith("data:")} <= known


@pytest.mark.parametrize("half", [slice(2), slice(2, 4)])  # All of it would be cut for length.
def test_text_stays_text_in_markdown(half):
    texts = (report(*every_kind_of_run(text)[half])["summary.md"] for text in ("plain", NASTY))
    before, after = (Parsed(GITHUB.render(text)) for text in texts)
    assert after.tags == before.tags
    assert "<script>window.hit=1</script>" in after.text


def test_text_stays_text_in_the_markdown_of_a_diff():
    def tags(text):
        diff = compare([run(row(backend=text))], [everything(text)[0]])
        return Parsed(GITHUB.render(markdown.render_diff(diff))).tags

    assert tags(NASTY) == tags("plain")


@SEEDED
@given(st.text("`|\\<>&;#[]()*_~!a \n", min_size=1).filter(str.strip))
def test_a_markdown_cell_shows_exactly_its_text(text):
    cell = Parsed(GITHUB.render(f"| {markdown.code(text)} |\n| - |"))
    assert cell.tags == ["table", "thead", "tr", "th", "code"]
    assert cell.text.strip() == one_line(text)


def test_markdown_fits_a_comment_and_leads_with_the_verdict():
    rows = [row("fail", f"op{n}" * 20) for n in range(1000)]
    text = report(run(*rows))["summary.md"]
    assert len(text) < 65_536
    assert text.startswith("## Portproof: 1,000 ops failing")
    assert "975 more clauses" in text


def outcomes(files):
    root = ElementTree.fromstring(files["junit.xml"])
    tags = ("failure", "error", "skipped")
    found = [next((c.tag for c in case if c.tag in tags), None) for case in root.iter("testcase")]
    counts = [int(root.get(name)) for name in ("tests", "failures", "errors")]
    counts.append(sum(int(suite.get("skipped")) for suite in root))
    assert counts == [len(found), *map(found.count, tags)]
    assert set(root.attrib) == {"name", "tests", "failures", "errors", "time"}  # as junit-10.xsd
    return found


@pytest.mark.parametrize(("strict", "soft"), [(False, "skipped"), (True, "failure")])
def test_in_junit_a_failure_is_a_failure(strict, soft):
    verdicts = ("pass", "fail", "error", "unsupported", "warn", "known")
    made = run(*(row(verdict, clause=verdict) for verdict in verdicts), strict=strict)
    assert outcomes(report(made)) == [None, "failure", "error", "skipped", soft, soft]


def test_in_junit_a_slowdown_is_a_failure():
    results = ("slower", "missing", "inconclusive", "same")
    gate = Gate("a", "b", 0.05, 0.99, 1, 1, [Decision("op", "e", "e", r, r) for r in results])
    made = bench(timed(1, status="wrong", timing=None), gates=[gate], exit_code=1)
    assert outcomes(report(made)) == ["failure", "failure", "error", "skipped", None]


def test_text_stays_text_in_xml(nasty):
    failure = ElementTree.fromstring(nasty["junit.xml"]).find(".//failure")
    assert "<script>window.hit=1</script>" in failure.text
    assert ElementTree.fromstring(nasty["badge.svg"]).get("role") == "img"


def test_the_page_leads_with_each_stack_and_draws_each_kind_of_figure(plain):
    page = plain["index.html"]
    places = [
        page.index(f'<section id="{name}"') for name in ("stacks", "models", "latency", "findings")
    ]
    assert places == sorted(places)
    for part in ('class="timeline"', 'class="map"', 'class="chart"', "not serving throughput"):
        assert part in page


@pytest.mark.parametrize("change", [{"seed": 1}, {"profile": "full"}, {"cases_digest": "other"}])
def test_runs_with_different_cases_are_flagged(change):
    for name in ("index.html", "summary.md"):
        assert "different cases" in report(run(row()), run(row(), **change))[name]
        assert "different cases" not in report(run(row()), run(row(), started="later"))[name]


def test_code_that_did_not_run_as_released_says_so_beside_its_score():
    tree = BackendRecord("port", "upstream", packages={"port": Package("1", label="source tree")})
    files = report(run(row(), backends=[tree]))
    assert "source tree" in files["summary.md"]
    assert "source tree" in files["index.html"].partition('<section id="matrix"')[0]


def test_times_beside_the_call_and_what_decided_a_gate_are_shown():
    one = timed(0.001, ran_on="gpu")
    one = replace(one, timing=replace(one.timing, host=0.0042, tail=0.0777))
    stall = Decision("op", "e", "e", "w", "slower", 2.0, 1.5, 2.5, message="by the slowest 1%")
    gate = Gate("a", "b", 0.05, 0.99, 1, 1, [stall], added=["new_op.w"])
    files = report(bench(one, gates=[gate], notices=["the GPU was throttled"], exit_code=4))
    for name in ("index.html", "summary.md"):
        for words in ("4.2 ms", "77.7 ms", "+150.0%), by the slowest 1%", "the GPU was throttled"):
            assert words in files[name]
        assert "alone" in files[name].partition("GPU")[2]
        assert "utside the call" not in files[name]
    assert outcomes(files) == [None, "failure", "skipped"]


def test_a_busy_machine_is_flagged():
    assert "busy" in report(bench(timed(1), load=9.0))["index.html"]
    assert "busy" not in report(bench(timed(1), load=1.0))["index.html"]


def test_times_from_different_hardware_are_never_ranked_together():
    gpu = [BackendRecord("c", "port", device="cuda", gpu="H100")]
    runs = [
        bench(timed(1, "a")),
        bench(timed(2, "b"), hardware=replace(HARDWARE, cpu="Another")),
        bench(timed(3, "c", ran_on="gpu"), backends=gpu),
        bench(timed(4, "d"), cores=1),
    ]
    assert [machine.standings() for machine in latency.machines(runs)] == [[]] * 4
    (together,) = latency.machines([runs[0], bench(timed(2, "b"), timed(1.01, "tie"))])
    assert together.standings() == [("a", 1, 1), ("tie", 1, 1), ("b", 0, 1)]


@pytest.mark.parametrize("change", [{"ran_on": "emulated"}, {"status": "wrong"}])
def test_a_wrong_or_emulated_answer_shows_no_time(change):
    for name in ("index.html", "summary.md"):
        assert "123 ms" in report(bench(timed(0.123)))[name]
        assert "123 ms" not in report(bench(timed(0.123, **change)))[name]


def test_a_chart_rises_with_time_and_shows_the_noise():
    series = [timed(n / 1000, workload=f"w{n}", series="s", size=n) for n in (100, 1, 10)]
    ((chart,),) = [charts.of_op(m, "chunk_spans") for m in latency.machines([bench(*series)])]
    small, middle, large = chart.lines[0].points
    assert small.x < middle.x < large.x
    assert small.y - middle.y == pytest.approx(middle.y - large.y, abs=0.2)
    assert middle.high < middle.y < middle.low
