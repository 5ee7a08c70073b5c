"""What `expand_placeholders` must do."""

from __future__ import annotations

from typing import Any

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Refused
from portproof.conformance.authoring.compare import Violation, require, same
from portproof.fixtures import expand_placeholders as fixtures
from portproof.fixtures.case import Case
from portproof.reference.expand_placeholders import expand_placeholders


def _compare(case: Case, answer: Any) -> None:
    ids, ranges = expand_placeholders(**case)
    try:
        same(ranges, answer.ranges, "ranges")
        same(ids, answer.ids, "ids")
    except Violation as violation:
        violation.whole = ((ids, ranges), tuple(answer))
        raise


op = Op(
    expand_placeholders,
    group="Prompts and prefill",
    cases=fixtures.PROMPTS,
    read=results.fields(ids=results.ints, ranges=results.ints),
    compare=_compare,
    sibling=fixtures.sibling,
    independent=("token_ids", "counts"),
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "expands-bare-markers",
    "Each pad token becomes the run of the next item of its kind.",
    fixtures.BARE,
)
op.matches(
    "expands-wrapped-markers",
    "Each wrapped pad token becomes its item's run, and the wrapper stays outside that range.",
    fixtures.WRAPPED,
)


@op.must("ranges-hold-the-placeholders")
def ranges_hold_the_placeholders(call: Call, case: Case) -> None:
    """Each range holds its item's placeholders, and cutting each to one gives the prompt back."""
    answer = call(**case)
    ids, ranges = results.counts(answer.ids), results.spans(answer.ranges)
    runs = [[pad] * count for pad, count in zip(case["pad_ids"], case["counts"], strict=True)]
    same(runs, [ids[begin:end] for begin, end in ranges], "what the ranges hold")
    require(
        all(0 <= b < e <= len(ids) for b, e in ranges), "a range leaves the prompt", actual=ranges
    )
    spare = {index for begin, end in ranges for index in range(begin + 1, end)}
    rest = [token for index, token in enumerate(ids) if index not in spare]
    same(case["token_ids"], rest, "the prompt without the repeats")


@op.must("typed-pads-bind-no-item", cases=fixtures.TYPED)
def typed_pads_bind_no_item(call: Call, case: Case) -> None:
    """A pad token outside a wrapper stays text, or else the prompt is refused."""
    try:
        _compare(case, call(**case))
    except Refused:
        # A refusal counts only from a backend that answers the markers alone.
        opening, closing = case["wrapper"]
        markers = [token for pad in case["pad_ids"] for token in (opening, pad, closing)]
        try:
            call(**case.but(token_ids=markers))
        except Violation as violation:
            raise violation.when("without the typed pad") from None
        call.notes["typed"] = "refuses a typed pad token"


op.sweep("every-prompt", "Every short prompt of text, images and video is right.", fixtures.sweeps)
op.refuses("refuses-a-missing-marker", "An item without a marker is refused.", fixtures.MISSING)
op.refuses(
    "refuses-a-typed-pad-for-a-marker",
    "A pad token that lacks either half of the wrapper does not stand in for a missing marker.",
    fixtures.UNWRAPPED,
)
op.refuses(
    "refuses-a-spare-marker", "A marker without an item is refused.", fixtures.SPARE, "should"
)
