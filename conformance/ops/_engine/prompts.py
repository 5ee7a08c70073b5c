"""The clauses of `prompt_ids`."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, same
from portproof.conformance.ops._engine import GROUP
from portproof.conformance.ops._engine.checkpoint import Checkpoint, located
from portproof.conformance.ops._engine.conventions import by_any, noting_gaps
from portproof.fixtures.case import Case, Cases, Profile, case
from portproof.fixtures.serving import Served

#: How many ids a failure shows on each side of the first difference.
_AROUND = 4


def prompt_op(checkpoint: Checkpoint, template: Callable[..., Any] | None = None) -> Op:
    """`template` gives the op its specification."""

    def prompt_ids(messages: Messages) -> list[int]:
        return checkpoint.ids(messages)

    prompt_ids.__doc__ = template and template.__doc__

    def fixed(profile: Profile) -> Iterator[Case]:
        for name, messages in (*checkpoint.chats.varied(), *checkpoint.chats.for_templates()):
            yield case(name, messages=messages)

    cases = Cases(fixed, checkpoint.drawn(lambda messages: {"messages": messages}), draws=4)
    op = Op(prompt_ids, group=GROUP, cases=cases, read=results.counts, sufficient_facets=["count"])

    @op.must("matches-reference")
    @noting_gaps
    def _(call: Call, case: Case) -> None:
        """The ids are those of the Hugging Face processor and the model's chat template."""
        compare(checkpoint, call, case["messages"])

    @op.must("counts-the-prompt", facet="count", read=results.count)
    @noting_gaps
    def _(call: Call, case: Case) -> None:
        """The number of ids that it reports is that of the Hugging Face processor."""
        compare_count(checkpoint, call, case["messages"])

    sizes = Served(lambda: checkpoint.chats, lambda: checkpoint.settings).sizes

    @op.must("counts-every-size", cases=Cases(sizes), facet="count", read=results.count)
    @noting_gaps
    def _(call: Call, case: Case) -> None:
        """The reported number of ids is right for media at the edges of the processor's limits."""
        compare_count(checkpoint, call, case["messages"])

    return op


def compare(checkpoint: Checkpoint, call: Call, messages: Messages) -> None:
    checkpoint.ids(messages)
    actual = call(**located({"messages": messages}))
    marker, placeholders = checkpoint.video_marker(messages), checkpoint.placeholder_ids

    def check(reading: str) -> None:
        expected = checkpoint.ids(messages, reading)
        # The encoder's rows replace a placeholder, so the model never sees which id it had.
        unmarked = [
            own if given == marker and own in placeholders else given
            for own, given in zip(expected, actual, strict=False)
        ]
        _same(expected, [*unmarked, *actual[len(expected) :]])
        if marker in actual:
            call.notes["marker"] = "gives a video's placeholders the id of its marker"

    by_any(call, checkpoint.readings(messages), check)


def compare_count(checkpoint: Checkpoint, call: Call, messages: Messages) -> None:
    checkpoint.ids(messages)
    actual = results.count(call(**located({"messages": messages})))

    def check(reading: str) -> None:
        same(len(checkpoint.ids(messages, reading)), actual, "the number of prompt ids")

    by_any(call, checkpoint.readings(messages), check)


def _same(expected: list[int], actual: list[int]) -> None:
    if expected == actual:
        return
    pairs = enumerate(zip(expected, actual, strict=False))
    at = next((at for at, (one, other) in pairs if one != other), min(len(expected), len(actual)))
    near = slice(max(0, at - _AROUND), at + _AROUND + 1)
    lengths = f": there are {len(actual):,}, not {len(expected):,}" * (len(actual) != len(expected))
    violation = Violation(
        f"the prompt's ids differ from index {at:,}{lengths}",
        at=f"ids[{near.start}:{near.stop}]",
        expected=expected[near],
        actual=actual[near],
    )
    violation.whole = (expected, actual)
    violation.distance = abs(len(actual) - len(expected))
    raise violation
