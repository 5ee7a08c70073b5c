"""The encoder yields 320 rows for 64 placeholders."""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "idefics2-splits-without-placeholders",
    "With `do_image_splitting` in the call, five tiles get one tile's placeholders",
    "transformers",
    grade="defaults-only",
    model="Idefics2",
    model_types=["idefics2"],
)


KNOWN = [
    Known(
        "image_tokens.follows-options",
        models=["idefics2"],
        case={"height": 480, "width": 640, "options": {"do_image_splitting": True}},
        region=lambda options: options["do_image_splitting"],
        kind="wrong",
        symptom=lambda actual, expected: actual == 5 * expected,
    ),
]
