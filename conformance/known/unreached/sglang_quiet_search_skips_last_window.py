"""The transcription server cuts a long clip in the middle of speech, though there is a pause just
before the limit.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.long_audio import (
    cuts_at_a_last_window,
    quietest_but_for_the_last,
)
from portproof.reports.format.finding import Finding

FINDING = Finding(
    "sglang-quiet-search-skips-last-window",
    "SGLang's search for a quiet cut never looks at the last window",
    "sglang",
    grade="stated-limit",
    model="Whisper",
    model_types=["whisper"],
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
