"""Judging a result of `gather_tree`, in which beams that tie may come in any order."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring.compare import Violation, same, same_shape
from portproof.fixtures.case import Case
from portproof.reference.gather_tree import Beam, pools

#: Scores this many float32 ulps apart, or fewer, tie.
TIE_ULPS = 8
IDS = ("ids", "lengths", "cum_log_probs")
EVERYTHING = (*IDS, "log_probs")


def require_ranking(case: Case, answer: Any, fields: Sequence[str] = EVERYTHING) -> None:
    """Require that these fields hold the best W beams, best first, and none twice."""
    for request, pool, rows in _requests(case, answer, fields):
        places = defaultdict(list)
        for place, (_, candidate) in enumerate(pool):
            places[_key(candidate, fields)].append(place)
        left = dict(enumerate(pool))
        for rank, row in enumerate(rows):
            at, key = f"[{request}, {rank}]", _key(row, fields)
            best, expected = next(iter(left.values()))
            if key not in places:
                alike = (other for _, other in left.values() if _key(other, IDS) == _key(row, IDS))
                _require_same(next(alike, expected), row, fields, at)
            if not places[key]:
                raise Violation("a beam comes twice", at=f"ids{at}", actual=row["ids"])
            score, _ = left.pop(places[key].pop(0))
            ulp = np.spacing(np.float32(max(abs(best), abs(score))))
            if best - score > TIE_ULPS * float(ulp):
                raise Violation(
                    f"a beam that scores {score:.9g} is ranked above one that scores {best:.9g}",
                    at=f"ids{at}",
                    expected=expected["ids"],
                    actual=row["ids"],
                )


def require_own_log_probs(case: Case, answer: Any) -> None:
    """Require that each beam has its own log-probs, however the beams are ranked. A row that is
    no beam of the pool is compared with the beam that belongs there."""
    for request, pool, rows in _requests(case, answer, EVERYTHING):
        by_ids = defaultdict(list)
        for _, candidate in pool:
            by_ids[_key(candidate, ["ids"])].append(candidate)
        for rank, row in enumerate(rows):
            alike = by_ids[_key(row, ["ids"])] or [pool[rank][1]]
            whole = answer.log_probs[request, rank]
            if not any(_starts_with(whole, other["log_probs"]) for other in alike):
                expected = alike[0]["log_probs"]
                same(expected, whole[: len(expected)], f"log_probs[{request}, {rank}]")


#: One beam's part of each field of the result, without what is unspecified.
Row = dict[str, Any]


def _requests(
    case: Case, answer: Any, fields: Sequence[str]
) -> Iterator[tuple[int, list[tuple[float, Row]], list[Row]]]:
    """Each request's number, its scored candidates from the best down, and the answer's rows."""
    _, width, max_length = shape = case["step_ids"].shape
    for field in fields:
        expected = shape if field in ("ids", "log_probs") else shape[:2]
        same_shape(expected, getattr(answer, field).shape, field)
    for request, pool in enumerate(pools(**case)):
        end_id, prompt = case["end_ids"][request], case["prompt_lengths"][request]
        rows = [{f: getattr(answer, f)[request, rank] for f in fields} for rank in range(width)]
        if "log_probs" in fields:
            for row in rows:
                row["log_probs"] = row["log_probs"][: max(row["lengths"] - prompt, 0)]
        yield request, [(beam.score, _row(beam, end_id, max_length)) for beam in pool], rows


def _row(beam: Beam, end_id: int, max_length: int) -> Row:
    ids = np.full(max_length, end_id, np.int64)
    ids[: len(beam.ids)] = beam.ids
    parts = ids, len(beam.ids), np.float32(beam.cum_log_prob), beam.log_probs
    return dict(zip(EVERYTHING, parts, strict=True))


def _key(row: Row, fields: Sequence[str]) -> tuple[Any, ...]:
    """Equal for equal values. Adding 0 turns −0 into 0."""
    parts = (row[field] for field in fields)
    return tuple((part + 0).tobytes() if isinstance(part, np.ndarray) else part for part in parts)


def _require_same(expected: Row, row: Row, fields: Sequence[str], at: str) -> None:
    for field in fields:
        same(expected[field], row[field], f"{field}{at}")


def _starts_with(row: NDArray[Any], start: NDArray[Any]) -> bool:
    return bool((row[: len(start)] == start).all())
