"""The site in Chromium, opened from a file as a reader would open it. All its data is made up."""

import shlex

import pytest
from comparison_samples import comparison, many_engines, own_inputs
from report_samples import DESKTOP, NASTY, PHONE, every_kind_of_run, row, run

pytestmark = pytest.mark.browser

SIZES = pytest.mark.parametrize("viewport", [PHONE, DESKTOP], ids=["phone", "desktop"])
FAILING = "a.cell.fail"
OPEN_ALL = "document.querySelectorAll('details').forEach(one => one.open = true)"
#: The start of each element that reaches past the right edge or hides some of its text, but for
#: the table of all figures, which scrolls.
CUT_OFF = """root => [...root.querySelectorAll(':not(svg *, .unseen)')]
  .filter(one => one.checkVisibility() && !one.closest('details .scroll'))
  .filter(one => one.getBoundingClientRect().right > innerWidth + 1
    || (getComputedStyle(one).overflowX != 'visible' && !one.matches('svg')
      && one.scrollWidth > one.clientWidth + 1))
  .map(one => one.outerHTML.slice(0, 80))"""


def focused(page):
    return page.evaluate("document.activeElement.getAttribute('href')")


def closed(page):
    page.wait_for_selector("dialog", state="hidden")
    page.wait_for_url(lambda url: "#" not in url)


def in_view(locator):
    box, height = locator.bounding_box(), locator.page.viewport_size["height"]
    return box["y"] >= -1 and box["y"] + box["height"] <= height


def line(page, model):
    """What the table of models says of one, a text for each stack."""
    cells = page.locator(f"#models tr:has([id='at-model-{model}']) td .answer")
    return [" ".join(text.split()) for text in cells.all_text_contents()]


@SIZES
def test_the_first_screen_says_what_each_stack_came_to_and_where_it_ran(visit, viewport):
    page = visit(viewport=viewport)
    assert page.inner_text("h1") == "Made-up test data"
    stack = page.locator(".stack:has(h2 a[href='#release-madeup-2.0'])")
    assert all(map(in_view, (page.locator(".lede"), page.locator(".verdict"))))
    assert in_view(stack.locator(".answers"))
    assert viewport == PHONE or in_view(page.locator("#models-title"))
    # Of its three ops one fails, and one was declined in part, which is no pass.
    for words in ("2 same answer", "1 failing", "1 not tried", "2 defects", "1 of 3 ops"):
        assert words in stack.inner_text()
    assert "on a CPU, Made-up GPU and stand-ins for GPU kernels" in stack.inner_text()
    assert "1 slower" in page.inner_text(".verdict")


def test_each_model_has_each_stacks_answer_its_stage_and_where_it_ran(visit):
    page = visit()
    assert line(page, "family_0")[:2] == [
        "✓✓✓✓✓ Same answer CPU + GPU",
        "✓–––– Answer not compared server",
    ]
    assert line(page, "family_1")[0] == "✓✓✓✓✓ Same answer CPU + emulated"
    assert line(page, "family_2")[0] == "✓✓✕✓✓ Differs at values CPU + emulated"
    assert line(page, "unbuilt")[0] == "– Not tried its processor needs a made-up package"
    assert "at http://127.0.0.1:8000/v1" in page.locator(".models thead th").nth(2).inner_text()


@SIZES
def test_an_answer_opens_to_its_stage_and_then_to_its_counterexample(visit, viewport):
    page = visit(viewport=viewport)
    page.click("#models .fail-answer")
    stage = page.locator("dialog .result li:has(.fail)")
    assert "Values · differs" in stage.inner_text()
    assert in_view(stage)
    stage.locator("a").click()
    assert "image_values, entry default" in page.inner_text("dialog")
    assert "Expected" in page.inner_text("dialog .story")


@SIZES
def test_the_ops_and_their_latency_are_one_step_away(visit, viewport):
    for words, heading in (("Ops", "#matrix-title"), ("Latency", "#latency-title")):
        page = visit(viewport=viewport)
        page.get_by_role("navigation").get_by_text(words).click()
        assert in_view(page.locator(heading))


@SIZES
def test_a_model_is_found_among_110_on_6_stacks(visit, viewport):
    page = visit(many_engines(110, 6), viewport=viewport)
    shown = page.locator("#models tr[data-names]:visible")
    assert shown.count() == 37  # Those that differ. The rest are folded.
    assert page.locator("#models").evaluate(CUT_OFF) == []
    page.get_by_label("Find a model").fill("Family 107")
    assert shown.locator("th").all_inner_texts() == ["family_107"]
    page.get_by_label("Find a model").fill("another")
    assert (shown.count(), "No run tried" in page.inner_text(".none-found")) == (0, True)
    page.get_by_label("Find a model").fill("")
    assert shown.count() == 37


@SIZES
def test_a_model_and_a_release_lead_to_each_defect_and_the_pin(visit, viewport):
    page = visit(fragment="#model-gemma3--madeup--1.0", viewport=viewport)
    shown = page.locator("dialog .band[open]")
    titles = shown.locator(".defects a").all_inner_texts()
    assert titles == [f"Made-up defect {id}" for id in ("early", "shared", "general")]
    assert "Pin madeup==2.5" in shown.inner_text()
    assert "A made-up way round shared" in shown.inner_text()
    assert in_view(shown.locator(".pin"))


def test_a_stack_with_nothing_on_file_for_the_model_is_not_called_safe(visit):
    page = visit(fragment="#model-gemma3")
    assert "Not tried on madeup-plugin" in page.inner_text("dialog .silent")


@SIZES
def test_two_releases_stand_side_by_side(visit, viewport):
    page = visit(viewport=viewport)
    page.click("#changes a")
    lines = page.locator("dialog h3:has-text('Worse') + table tbody tr")
    assert lines.inner_text().split()[:3] == ["chunk_spans", "1", "clause"]
    assert [cell.split()[-1] for cell in lines.locator("td").all_inner_texts()] == [
        "conforms",
        "known",
    ]


def test_a_defect_is_green_only_when_no_release_here_has_it(visit):
    page = visit()
    green = page.locator("#findings .finding:has(.tag.pass) .what a").all_text_contents()
    assert green == ["Made-up defect gone"]
    assert "in 1.0 and 2.0" in page.inner_text(".finding:has(#at-finding-shared)")


def test_a_cell_opens_to_its_counterexample_and_back_closes_it(visit):
    page = visit()
    assert page.locator(".panel:visible").count() == 0
    page.click(FAILING)
    page.wait_for_selector("dialog[open] figure.timeline")
    assert "expected 5 to 9, got 5 to 8" in page.inner_text("dialog")
    assert "width, log scale" in page.text_content("dialog figure.map")
    page.go_back()
    closed(page)


@SIZES
def test_closing_adds_no_back_step_and_returns_to_the_cell(visit, viewport):
    page = visit(viewport=viewport)
    cell = page.locator("[id='at-cell-madeup-1.0--beam_score']")
    cell.click()
    page.click("dialog a[href^='#finding-']")
    page.wait_for_selector("dialog #finding-general pre")
    page.click("dialog .close")
    closed(page)
    assert (focused(page), in_view(cell)) == ("#cell-madeup-1.0--beam_score", True)
    page.go_back()
    assert page.url == "about:blank"


def test_a_panel_that_was_reached_by_its_address_closes_onto_its_model(visit):
    page = visit(comparison(20), "#cell-madeup-2.0--family_19")
    assert "image_tokens, entry encoder" in page.inner_text("dialog")
    page.keyboard.press("Escape")
    closed(page)
    assert focused(page) == "#model-family_19"
    assert in_view(page.locator(":focus"))
    page.go_back()
    assert page.url == "about:blank"


def test_the_replay_command_works_from_any_folder(visit, tmp_path):
    page = visit()
    page.click(FAILING)
    case = tmp_path / "it's here" / "cases" / "one.json"
    command = shlex.split(page.text_content("dialog .replay pre"))
    assert command == ["portproof", "replay", str(case)]


def test_on_a_server_the_replay_command_fetches_its_case(browser, whole):
    page = browser.new_page()
    page.route("**/*", lambda route: route.fulfill(body=whole, content_type="text/html"))
    page.goto("http://localhost/site/#cell-port.py--chunk_spans")  # answered by the route above
    assert page.text_content("dialog .replay pre") == (
        "curl -fsSLO http://localhost/site/cases/one.json && portproof replay ./one.json"
    )
    page.close()


def test_column_names_stay_in_view(visit):
    runs = [run(*(row(op=f"op_{n}", backend=name) for n in range(60))) for name in "abc"]
    page = visit(runs)
    page.locator("tr.op").nth(40).scroll_into_view_if_needed()
    assert not in_view(page.locator("tr.op").first)
    assert in_view(page.locator(".matrix thead th").last)
    page.set_viewport_size(PHONE)  # Here each cell carries its name.
    assert [cell[0] for cell in page.locator("tr.op").last.locator("td").all_inner_texts()] == [
        *"abc"
    ]


def test_the_keyboard_reaches_and_opens_every_cell(visit):
    ops = ("beam_score", "chunk_spans", "gather_tree")
    rows = [row(op=op, backend=name) for op, name in zip(ops, "aba", strict=True)]
    page = visit([run(*rows, row("fail", "gather_tree", backend="c"), groups={"All": [*ops]})])
    page.focus("#only-faults")
    reached = []
    for key in ("Tab", "ArrowDown", "ArrowDown", "ArrowRight"):
        page.keyboard.press(key)
        reached.append(focused(page))
    last = "#cell-c--gather_tree"
    assert reached == [
        "#cell-a--beam_score",
        "#cell-b--chunk_spans",
        "#cell-a--gather_tree",
        last,
    ]
    for _ in range(2):
        page.keyboard.press("Enter")
        page.wait_for_selector(f"dialog[open] {last}")
        page.keyboard.press("Escape")
        closed(page)
        assert focused(page) == last


@SIZES
def test_it_works_without_scripts(visit, viewport):
    page = visit(viewport=viewport, java_script_enabled=False)
    page.click(FAILING)
    assert page.locator(".panel:visible figure.timeline").count() == 1
    assert "from the report" in page.inner_text(".panel:visible")
    page.click(".panel:visible .close")
    assert page.locator(".panel:visible").count() == 0
    assert in_view(page.locator(FAILING))
    page.click("#models .fail-answer")
    assert "Values · differs" in page.inner_text(".panel:visible")
    page.click(".panel:visible .close")
    page.click("#models tr:has(#at-model-gemma3) .on-file >> nth=0")
    page.click(".panel:visible summary:has-text('3 defects')")
    assert (
        page.locator(".panel:visible .pin:visible").last.inner_text().startswith("Pin madeup==2.5")
    )


def test_the_filter_leaves_the_ops_that_fall_short(visit):
    page = visit([run(row(), row("fail", "beam_score"))])
    page.check("#only-faults")
    assert page.locator("tr.op:visible th").all_inner_texts() == ["beam_score"]


def test_a_backends_text_is_shown_and_does_nothing(visit):
    page = visit(every_kind_of_run(NASTY))
    page.click(FAILING)
    page.wait_for_selector("dialog[open]")
    assert "<script>window.hit=1</script>" in page.inner_text("dialog")
    assert page.evaluate("[window.hit, document.images.length, document.scripts.length]") == [
        None,
        0,
        1,
    ]


@SIZES
@pytest.mark.parametrize("runs", [comparison(), every_kind_of_run("w" * 120)], ids=["", "unbroken"])
def test_nothing_is_cut_off(visit, viewport, runs):
    page = visit(runs, viewport=viewport)
    page.evaluate(OPEN_ALL)
    assert page.locator("main").evaluate(CUT_OFF) == []
    in_every_panel = f"""() => [...document.querySelectorAll('.panel')].flatMap(panel => {{
      go(panel.id);
      return ({CUT_OFF})(panel);
    }})"""
    assert page.evaluate(in_every_panel) == []


@pytest.mark.parametrize(("scheme", "viewport"), [("light", DESKTOP), ("dark", PHONE)])
def test_axe_finds_no_fault(visit, scheme, viewport):
    from axe_playwright_python.sync_playwright import Axe

    page = visit([*comparison(), own_inputs()], viewport=viewport, color_scheme=scheme)
    red = page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")
    page.evaluate(OPEN_ALL)
    for panel in (None, "cell-port.py--chunk_spans", "model-gemma3", "from-madeup-1.0--2.0"):
        page.evaluate("id => id && go(id)", panel)
        found = Axe().run(page)
        assert found.violations_count == 0, found.generate_report()


def test_states_differ_without_colour(visit):
    cells = visit().locator(".matrix .cell")
    shown = cells.evaluate_all("all => all.map(c => [c.className, c.querySelector('b').innerText])")
    states, signs = {state for state, _ in shown}, {words[0] for _, words in shown}
    assert len(states) == len(signs) >= 6
    assert dict(shown)["cell unrun"].endswith("not run")
