"""A report in Chromium, opened from a file as a reader would open it."""

import shutil

import pytest
from comparison_samples import comparison
from report_samples import DESKTOP, TITLE, counted

from portproof.reports.views import site


def page_of(runs):
    every, grid = counted(runs)
    cases = {(n, "cases/one.json"): "cases/one.json" for n in range(1, len(runs) + 1)}
    return site.render(every, grid, TITLE, cases, ["results.json"] * len(runs))


@pytest.fixture(scope="module")
def whole():
    """With GPU results, models, two timed backends and a gate."""
    return page_of(comparison())


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    found = next(filter(None, map(shutil.which, ("chromium", "google-chrome"))), None)
    assert found, "these tests need chromium or google-chrome on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=found)


@pytest.fixture
def visit(browser, whole, tmp_path):
    """Opens the report of some runs, or a page that was written already.

    The test fails if the page fetches anything, or logs an error.
    """
    contexts, complaints = [], []

    def open_page(runs=None, fragment="", viewport=DESKTOP, **options):
        path = tmp_path / "it's here" / "index.html"
        path.parent.mkdir(exist_ok=True)
        text = runs if isinstance(runs, str) else page_of(runs) if runs else whole
        path.write_text(text, encoding="utf-8")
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
