"""A breach as a results file holds it."""

from __future__ import annotations

import json
from typing import Any

from portproof.adapters.process.protocol.secrets import masked
from portproof.adapters.process.protocol.values import arrays_in, map_arrays
from portproof.conformance.authoring.compare import show
from portproof.conformance.verdicts.tally import Breach
from portproof.reports.format.model import Failure

#: Whole results are kept for drawing if their JSON is no longer than this.
_LONGEST_VALUE = 4000


def describe_breach(breach: Breach) -> Failure:
    violation = breach.violation
    expected, actual = map(_drawable, violation.whole)
    return Failure(
        violation.kind,
        masked(violation.message),
        {name: _argument(value) for name, value in breach.case.items()},
        violation.at,
        violation.expected,
        violation.actual,
        expected,
        actual,
        violation.detail,
        breach.case.tag,
        images=violation.draw(),
    )


def _argument(value: Any) -> Any:
    described = _drawable(map_arrays(show, value))
    return described if described is not None or value is None else show(value)


def _drawable(value: Any) -> Any:
    if sum(array.size for array in arrays_in(value)) > _LONGEST_VALUE:
        return None
    try:
        text = json.dumps(value, default=lambda array: array.tolist(), allow_nan=False)
    except (AttributeError, TypeError, ValueError):
        return None
    return json.loads(text) if len(text) <= _LONGEST_VALUE and masked(text) == text else None
