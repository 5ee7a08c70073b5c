from __future__ import annotations

from portproof.conformance.known import Known
from portproof.conformance.known.causes.beams import counts_the_prompt

KNOWN = [
    Known(
        "beam_score.leaves-out-the-prompt",
        case="one token after a prompt of one",
        region=lambda prompt_lengths, length_penalties: (
            (prompt_lengths > 0) & (length_penalties != 0)
        ).any(),
        kind="wrong",
        symptom=counts_the_prompt,
    ),
]
