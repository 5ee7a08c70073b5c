"""Arrays of the wrong rank, and shapes that disagree, for an op whose reference is `shaped`."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.process.protocol.values import arrays_in
from portproof.conformance.authoring.clause import Op
from portproof.fixtures.case import Case, Profile
from portproof.reference.shapes import ShapeError

_MOST_BYTES = 2**16


def malformed(op: Op, profile: Profile) -> Iterator[Case]:
    """One small case, with each array in turn bent in each way that the reference refuses."""
    small = (c for c in op.cases.each("quick") if sum(a.nbytes for a in arrays_in(c)) < _MOST_BYTES)
    # An axis of 1 can be neither shortened nor told from a broadcast.
    valid = min(small, key=lambda case: sum(n < 2 for a in arrays_in(case) for n in a.shape))
    for name, value in valid.items():
        is_list = isinstance(value, list) and any(isinstance(v, np.ndarray) for v in value)
        for array in arrays_in(value[:1] if is_list else [value] * isinstance(value, np.ndarray)):
            for words, bent in _bent(array):
                change: dict[str, Any] = {name: [bent, *value[1:]] if is_list else bent}
                bad = valid.spoil(f"{name} {words}", **change)
                if _is_refused(op, bad):
                    yield bad


def _bent(array: NDArray[Any]) -> Iterator[tuple[str, NDArray[Any]]]:
    yield "has an axis more", np.stack([array, array], axis=-1)
    if array.ndim > 1:
        yield "has lost its first axis", array[0].copy()
    for axis, size in enumerate(array.shape):
        yield f"is longer on axis {axis}", array.take([*range(size), 0], axis)
        if size > 1:
            yield f"would broadcast on axis {axis}", array.take([0], axis)


def _is_refused(op: Op, case: Case) -> bool:
    try:
        op.reference(**case)
    except ShapeError:
        return True
    except (LookupError, ValueError):
        pass  # The shapes agree, and the values no longer fit them.
    return False
