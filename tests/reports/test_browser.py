"""The site in Chromium, opened from a file as a reader would open it."""

import shutil

import pytest
from report_samples import NASTY, everything, report, row, run

pytestmark = pytest.mark.browser

PHONE, DESKTOP = {"width": 360, "height": 740}, {"width": 1280, "height": 800}
FAILING = "a.cell.fail"
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert found, "these tests need chromium or google-chrome on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report. The test fails if the page fetches anything, or logs an error."""
    contexts, complaints = [], []

    def open_page(runs=None, fragment="", viewport=DESKTOP, **options):
        path = tmp_path / "index.html"
        path.write_text(report(*runs or everything("plain"))["index.html"], encoding="utf-8")
        contexts.append(browser.new_context(viewport=viewport, offline=True, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", complaints.append)
        page.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        page.on("request", lambda r: r.is_navigation_request() or complaints.append(r.url))
        page.goto(path.as_uri() + fragment)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert complaints == []


def focused(page):
    return page.evaluate("document.activeElement.getAttribute('href')")


def test_a_cell_opens_to_its_counterexample_and_back_closes_it(visit):
    page = visit()
    assert page.locator(".panel:visible").count() == 0
    page.click(FAILING)
    page.wait_for_selector("dialog[open] figure.timeline")
    assert "expected 5 to 9, got 5 to 8" in page.inner_text("dialog")
    assert page.locator("dialog figure.map").is_visible()
    page.go_back()
    page.wait_for_selector("dialog", state="hidden")


def test_an_address_opens_its_cell_and_the_cell_leads_to_its_finding(visit):
    page = visit(fragment=visit().get_attribute("a.cell.known", "href"))
    page.click("dialog a[href^='#finding-']")
    page.wait_for_selector("#finding-plain[open] pre")
    assert not page.locator("dialog").is_visible()


def test_the_keyboard_reaches_and_opens_every_cell(visit):
    ops = ("beam_score", "chunk_spans", "gather_tree")
    rows = [row(op=op, backend=name) for op, name in zip(ops, "aba", strict=True)]
    page = visit([run(*rows, row("fail", "gather_tree", backend="c"), groups={"All": [*ops]})])
    page.focus("#only-faults")
    reached = []
    for key in ("Tab", "Tab", "ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
        reached.append(focused(page))
    assert reached[1:] == ["#cell-1-1", "#cell-2-2", "#cell-1-3", "#cell-3-3"]
    for _ in range(2):
        page.keyboard.press("Enter")
        page.wait_for_selector("dialog[open] #cell-3-3")
        page.keyboard.press("Escape")
        page.wait_for_url(lambda url: "#" not in url)
        assert focused(page) == "#cell-3-3"


def test_it_works_without_scripts(visit):
    page = visit(java_script_enabled=False)
    page.click(FAILING)
    assert page.locator(".panel:visible figure.timeline").count() == 1
    page.click(".panel:visible .close")
    assert page.locator(".panel:visible").count() == 0


def test_the_filter_leaves_the_ops_that_fall_short(visit):
    page = visit([run(row(), row("fail", "beam_score"))])
    page.check("#only-faults")
    assert page.locator("tr.op:visible th").all_inner_texts() == ["beam_score"]


def test_a_backends_text_is_shown_and_does_nothing(visit):
    page = visit(everything(NASTY))
    page.click(FAILING)
    page.wait_for_selector("dialog[open]")
    assert "<script>window.hit=1</script>" in page.inner_text("dialog")
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]


@pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
@pytest.mark.parametrize("text", ["plain", "w" * 120], ids=["short", "unbroken"])
def test_nothing_scrolls_sideways_but_tables_and_code(visit, viewport, text):
    page = visit(everything(text), viewport=viewport)
    page.evaluate(OPEN_ALL)
    overflow = "element => element.scrollWidth - element.clientWidth"
    assert page.locator("html").evaluate(overflow) == 0
    page.locator(FAILING).dispatch_event("click")
    assert page.locator("dialog[open]").evaluate(overflow) == 0


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault(visit, scheme):
    from axe_playwright_python.sync_playwright import Axe

    page = visit(color_scheme=scheme)
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")
    page.evaluate(OPEN_ALL)
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()
    page.click(FAILING)
    page.wait_for_selector("dialog[open]")
    found = Axe().run(page)
    assert found.violations_count == 0, found.generate_report()


def test_states_differ_without_colour(visit):
    cells = visit().locator(".matrix .cell")
    shown = cells.evaluate_all("all => all.map(c => [c.className, c.textContent.trim()[0]])")
    states, signs = ({pair[side] for pair in shown} for side in (0, 1))
    assert len(states) == len(signs) >= 6
