"""What `beam_score` must do."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Op
from portproof.conformance.authoring.compare import within
from portproof.fixtures import beam_score as fixtures
from portproof.fixtures.case import Case
from portproof.reference.beam_score import beam_score

_ULPS = 8


def _bounds(case: Case) -> NDArray[Any]:
    return _ULPS * np.spacing(np.abs(beam_score(**case))).astype(np.float64)


op = Op(
    beam_score,
    group="Beams",
    cases=fixtures.SMALL,
    read=results.floats(np.float32),
    compare=lambda case, scores: within(beam_score(**case), scores, _bounds(case), "the score"),
    batched=("cum_log_probs", "lengths", "prompt_lengths", "length_penalties"),
    sibling=fixtures.sibling,
    independent=("cum_log_probs", "length_penalties"),
    bounds=_bounds,
    workloads=fixtures.WORKLOADS,
)

op.matches(
    "applies-the-length-penalty",
    "With no prompt, a score is the log-prob over the length to the power of the penalty.",
    fixtures.UNPROMPTED,
)
op.matches(
    "leaves-out-the-prompt",
    "Only generated tokens count as length, so a longer prompt changes no score.",
    fixtures.PROMPTED,
)
