"""What `quiet_spans` must do."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from portproof.adapters.process.protocol.sparse import sparse
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op, Refused
from portproof.conformance.authoring.compare import Violation, as_must, require
from portproof.conformance.ops._offsets import add_offsets_clause
from portproof.conformance.ops._spans import require_tiling
from portproof.fixtures import quiet_spans as fixtures
from portproof.fixtures.case import Case, case
from portproof.reference.quiet_spans import quiet_spans

Spans = list[tuple[int, int]]


def _require_tiling(case: Case, spans: Spans) -> None:
    require_tiling(spans, len(case["samples"]), "span")
    for index, (begin, end) in enumerate(spans):
        holds = 0 < end - begin <= case["max_samples"]
        require(holds, "a span is empty or too long", at=f"result[{index}]", actual=(begin, end))


def _require_quietest(case: Case, begin: int, cut: int, at: str) -> None:
    samples, window = case["samples"], case["window_samples"]
    limit = begin + case["max_samples"]
    start = limit - case["search_samples"]
    require(limit < len(samples), "a span is cut though it could reach the end", at=at, actual=cut)
    require(start <= cut, f"a cut lies before its search region at {start}", at=at, actual=cut)

    squares = np.square(samples[start:limit], dtype=np.float64)
    energies = squares[: len(squares) // window * window].reshape(-1, window).sum(axis=1)
    energies[np.isnan(energies)] = np.inf
    if not np.isfinite(energies).any():
        return
    # A float32 RMS rounds once for each term, for the mean, and twice over for the root. One
    # window may come out that much too low, and the other that much too high.
    slack = ((1 + 2.0**-24) / (1 - 2.0**-24)) ** (window + 3)
    chosen = squares[cut - start :][:window]
    require(
        len(chosen) == window and chosen.sum() <= energies.min() * slack,
        "a cut is not at the start of the quietest window",
        at=at,
        expected=start + window * int(energies.argmin()),
        actual=cut,
    )


def _compare(case: Case, spans: Spans) -> None:
    try:
        _require_tiling(case, spans)
        for index, (begin, cut) in enumerate(spans[:-1]):
            _require_quietest(case, begin, cut, f"result[{index}][1]")
    except Violation as violation:
        violation.whole = (quiet_spans(**case), spans)
        raise


op = Op(
    quiet_spans,
    group="Chunk spans",
    cases=fixtures.CLIPS,
    read=results.spans,
    picture="spans",
    compare=_compare,
    sibling=fixtures.sibling,
    workloads=fixtures.WORKLOADS,
)


@op.must("tiles-the-clip", cases=fixtures.SHORT_CLIPS)
def tiles_the_clip(call: Call, case: Case) -> None:
    """Spans tile the clip, and none is empty or longer than the maximum."""
    _require_tiling(case, call(**case))


op.matches(
    "cuts-at-the-quietest-window",
    "Each cut is at the start of the window with the lowest RMS in its search region.",
)
op.matches(
    "searches-the-last-window",
    "A window that ends exactly at the limit is searched like any other.",
    fixtures.LAST_WINDOW,
)
op.matches(
    "passes-over-nan",
    "A window with a NaN or an infinity is passed over, and the search still ends.",
    fixtures.NOT_FINITE,
)
op.matches("exact-on-long-clips", "A cut past sample 2^24 is exact.", fixtures.LONG_CLIPS)


@op.should("takes-int16", cases=fixtures.PCM)
def takes_int16(call: Call, case: Case) -> None:
    """int16 samples are answered correctly, or refused."""
    (result,) = call.in_turn([case])
    if isinstance(result, Refused):
        with as_must():
            call(**case.but(samples=case["samples"].astype(np.float32)))
        call.notes["int16"] = "refuses int16 samples"
    elif isinstance(result, Violation):
        raise result
    else:
        _compare(case, result)


op.refuses(
    "refuses-bad-input",
    "A window under 1 sample is refused, and so is audio with several channels.",
    fixtures.BAD,
    level="should",
)


def _far_samples(limit: int) -> Iterator[Case]:
    ending = np.ones(64, np.float32)
    ending[24:32] = 0.25
    yield case(
        f"a cut past sample {limit}",
        samples=sparse([limit + 64], ending),
        max_samples=limit + 48,
        search_samples=48,
        window_samples=8,
    )


add_offsets_clause(op, _far_samples)
