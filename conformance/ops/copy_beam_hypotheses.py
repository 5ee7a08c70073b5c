from __future__ import annotations

from typing import Any

import numpy as np

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import require, same, same_bits
from portproof.fixtures import copy_beam_hypotheses as fixtures
from portproof.fixtures.case import Case
from portproof.fixtures.draft_batches import few
from portproof.reference.copy_beam_hypotheses import copy_beam_hypotheses


def _ints(answer: Any) -> Any:
    """The ids may take a gigabyte, so int32 is not widened."""
    return answer if getattr(answer, "dtype", None) == np.int32 else results.ints(answer)


_floats = results.floats(np.float32)
_BUFFERS: dict[str, results.Reader] = {
    "finished_ids": _ints,
    "finished_log_probs": _floats,
    "finished_lengths": _ints,
    "finished_cum_log_probs": _floats,
    "finished_scores": _floats,
    "finished_counts": _ints,
    "min_scores": _floats,
    "done": results.bools,
    "cum_log_probs": _floats,
}


def compare(case: Case, answer: Any) -> None:
    for name, copy in zip(_BUFFERS, answer, strict=True):
        (same_bits if case[name].dtype == np.float32 else same)(case[name], copy, name)


op = Op(
    copy_beam_hypotheses,
    group="Beams",
    cases=fixtures.BUFFERS,
    read=results.fields(**_BUFFERS),
    compare=compare,
    batched=tuple(_BUFFERS),
    sibling=fixtures.sibling,
    independent=tuple(_BUFFERS),
    workloads=fixtures.WORKLOADS,
)
op.matches(
    "copies-every-bit",
    "All nine buffers are copied whole and bit for bit, NaN payloads too.",
    fixtures.ALL_SIZES,
)


@op.must("storage-is-separate", cases=few(fixtures.BUFFERS, lambda case: True, 2**12))
def storage_is_separate(call: Call, case: Case) -> None:
    """No copy shares storage with an argument or with another copy."""
    shared = ["another copy" if name == "result" else name for name in call.answer(**case).aliases]
    require(not shared, f"a copy shares storage with {' and '.join(shared)}")
