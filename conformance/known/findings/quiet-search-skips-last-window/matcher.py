from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import (
    cuts_at_a_last_window,
    quietest_but_for_the_last,
)

KNOWN = [
    Known(
        "quiet_spans.searches-the-last-window",
        also=["quiet_spans.cuts-at-the-quietest-window"],
        case="the second of two windows",
        region=cuts_at_a_last_window,
        kind="wrong",
        symptom=quietest_but_for_the_last,
    ),
]
