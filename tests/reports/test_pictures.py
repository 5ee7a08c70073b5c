"""The drawings of counterexamples."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from report_samples import report, row, run

from portproof.conformance.discovery import registry
from portproof.reports.format.model import Failure, SweepRecord
from portproof.reports.views.site.counterexamples import figures
from portproof.reports.views.site.timelines import DRAWINGS

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=150)
#: For each drawing: a failure's arguments, expected and actual; the spans that must be hatched;
#: and a part of the caption.
EXAMPLES = [
    (
        "times",
        {"chunks": [[[0, 20], [50, 90]]], "sample_rate": 10},
        [[[1.0, 2.0], [5.0, 6.0]]],
        [[[1.001, 2.0], [2.0, 6.0]]],
        [(5.0, 6.0), (2.0, 6.0)],
        "number 2: expected 5.0 to 6.0, got 2.0 to 6.0",
    ),
    (
        "words",
        {"pieces": [[7, 1], [1, 2]], "times": [[[0, 4], [4, 8]], [[5, 8], [8, 12]]]},
        [[7, 1, 2], [[0, 4], [4, 8], [8, 12]]],
        [[7, 1, 1, 2], [[0, 4], [4, 8], [5, 8], [8, 12]]],
        [(5, 8)],
        "only one of the two",
    ),
    (
        "positions",
        {},
        [[[[0, 1, 2]], [[0, 1, 1]], [[0, 1, 1]]], [0]],
        [[[[0, 1, 1]], [[0, 1, 1]], [[0, 1, 1]]], [0]],
        [(2, 3)],
        "the time of token 2: expected 2, got 1",
    ),
    (
        "chunk",
        {"items": [[[1, 3], [4, 7]]], "start": 2, "length": 4},
        [[0, 1, 4]],
        [[0, 1, 5]],
        [(4, 6), (4, 7)],
        "each at its placeholder",
    ),
    (
        "chunk",
        {"ranges": [[3, 9]], "start": 3, "budget": 4},
        0,
        4,
        [(3, 3), (3, 7)],
        "should take 0 tokens, and took 4",
    ),
]


def failed(arguments, expected, actual):
    failure = Failure("wrong", "", arguments, expected_value=expected, actual_value=actual)
    return row("fail", "some_op", failure=failure)


@pytest.mark.parametrize(("name", "arguments", "expected", "actual", "odd", "words"), EXAMPLES)
def test_a_drawing_hatches_what_differs(name, arguments, expected, actual, odd, words):
    one, pictures = failed(arguments, expected, actual), {"some_op": name}
    (drawn,) = figures(one, pictures)
    assert [bar.span for bar in drawn.bars if bar.differs] == odd
    assert words in drawn.caption
    assert 'class="span differs"' in report(run(one, pictures=pictures))["index.html"]


def test_every_drawing_that_an_op_names_exists():
    assert {op.picture for op in registry.every_op()} - {None} <= set(DRAWINGS)


def test_a_drawing_is_chosen_by_the_run_and_not_by_the_name_of_the_op():
    failure = Failure("wrong", "", expected_value=[[0, 2]], actual_value=[[0, 1]])
    assert figures(row("fail", "my_cuts", failure=failure), {"my_cuts": "spans"})
    assert not figures(row("fail", "my_spans", failure=failure), {"my_cuts": "spans"})
    assert not figures(row("fail", "my_cuts", failure=failure), {"my_cuts": "from the future"})


def test_a_log_axis_says_that_it_is_one():
    sweep = SweepRecord(9, False, 3, ["height", "width"], [[1, 10], [2, 20], [9000, 30]])
    (drawn,) = figures(row("fail", sweep=sweep))
    assert (drawn.x_name, drawn.y_name) == ("width", "height, log scale")


def spans(expected, actual):
    failure = Failure("wrong", "", expected_value=expected, actual_value=actual)
    return figures(row("fail", failure=failure))


def test_a_long_timeline_closes_in_on_the_first_difference():
    expected = [[n * 100, n * 100 + 100] for n in range(500)]
    (timeline,) = spans(expected, [*expected, [50_000, 50_001]])
    (odd,) = [bar for bar in timeline.bars if bar.differs]
    assert (odd.span, odd.width, len(timeline.bars)) == ((50_000, 50_001), 3, 9)
    assert "number 501: expected nothing, got 50,000 to 50,001" in timeline.caption


def test_a_map_has_width_across_and_height_up():
    sweep = SweepRecord(9, False, 2, ["height", "width"], [[176, 198], [900, 20]])
    (drawn,) = figures(row("fail", sweep=sweep))
    (left, top), (right, bottom) = drawn.points
    assert (drawn.x_name, drawn.y_name) == ("width", "height")
    assert left < right
    assert top < bottom


NUMBERS = st.integers(-3, 3) | st.integers() | st.sampled_from([2**63, 2**63 + 1, 10**200])
PAIRS = st.lists(st.lists(NUMBERS, min_size=2, max_size=2), max_size=3)


@SEEDED
@given(PAIRS, PAIRS | st.lists(st.none() | st.lists(st.floats() | st.text())) | st.text())
def test_any_answer_can_be_drawn_or_is_left_out(expected, actual):
    sweep = SweepRecord(9, False, 2, ["a", "b"], expected)
    for figure in spans(expected, actual) + figures(row("fail", sweep=sweep)):
        across = [b.x for b in figure.bars] if figure.kind == "timeline" else dict(figure.points)
        assert all(0 <= x <= 400 for x in across)


def spoilt(value):
    """Values shaped like this one, with any part replaced by anything."""
    junk = NUMBERS | st.floats() | st.sampled_from([None, "text", [], [[]], {}])
    if isinstance(value, list):
        whole = st.tuples(*map(spoilt, value)).map(list)
        return st.integers(0, 9).flatmap(lambda n: whole if n else junk | st.just(value[1:]))
    return st.integers(0, 9).flatmap(lambda n: st.just(value) if n else junk)


@SEEDED
@given(st.sampled_from(EXAMPLES), st.data())
def test_no_stored_failure_breaks_a_drawing(example, data):
    name, arguments, expected, actual, _, _ = example
    arguments = {key: data.draw(spoilt(value)) for key, value in arguments.items()}
    one = failed(arguments, data.draw(spoilt(expected)), data.draw(spoilt(actual)))
    for figure in figures(one, {"some_op": name}):
        assert all(0 <= bar.x <= 400 for bar in figure.bars)
