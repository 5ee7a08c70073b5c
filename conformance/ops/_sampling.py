"""What speculative sampling may return: for given draws, and in distribution."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring.compare import Violation, same, same_shape, show
from portproof.conformance.ops._drafts import counted, require_lengths
from portproof.fixtures.case import Case

Floats = NDArray[np.float64]
Bools = NDArray[np.bool_]
#: The chance that a right sampler fails `require_frequencies` on one case.
FALSE_ALARM = 1e-9
_ROUNDOFF = 2.0**-24


class Batch:
    """A case's requests in the order of `batch_slots`, with each draft token's p and q."""

    def __init__(self, case: Case) -> None:
        self.case, self.slots = case, case["batch_slots"]
        self.lengths, self.draft = case["draft_lengths"][self.slots], case["draft_ids"][self.slots]
        self.steps = np.arange(self.draft.shape[1])
        self.drafted = self.steps < self.lengths[:, None]
        real = self.drafted & (self.draft != -1)
        at = self.slots[:, None], self.steps, np.where(real, self.draft, 0)
        #: A placeholder counts as a token with p = 0.
        self.p = np.where(real, case["target_probs"][at], 0).astype(np.float64)
        self.q = np.where(real, case["draft_probs"][at], 1).astype(np.float64)
        self.table = np.finfo(case["target_probs"].dtype)

    def rows(self, steps: NDArray[Any]) -> tuple[Floats, Floats]:
        """Each request's p at its step, and its weights there if it stops."""
        p = self.case["target_probs"][self.slots, steps].astype(np.float64)
        q = self.case["draft_probs"][self.slots, np.minimum(steps, self.steps[-1])]
        return p, np.maximum(p - np.where((steps < self.lengths)[:, None], q, 0), 0)


def require_decisions(batch: Batch, lengths: NDArray[Any], draws: NDArray[Any] | None) -> None:
    """Require each token to be accepted or rejected as its draw says, or as some draw could.

    The ratio may be rounded to the tables' dtype, underflow included, after a float32 division
    that is good to 2 ulps, as a GPU's fast one is.
    """
    require_lengths(lengths, batch.lengths)
    ratio = batch.p / batch.q
    may_accept, may_reject = batch.p > 0, batch.p < batch.q
    if draws is not None:
        own = np.where(batch.drafted, draws[batch.slots], 0).astype(np.float64)
        slack = ratio * (float(batch.table.eps) / 2 + 4 * _ROUNDOFF)
        slack += float(batch.table.smallest_subnormal)
        may_accept &= own <= ratio + slack
        may_reject &= own >= ratio - slack
    accepted = batch.steps < lengths[:, None] - 1
    rejected = batch.drafted & (batch.steps == lengths[:, None] - 1)
    for request, step in np.argwhere(accepted & ~may_accept | rejected & ~may_reject):
        token, p, q = (values[request, step] for values in (batch.draft, batch.p, batch.q))
        facts = "a placeholder" if token == -1 else f"p = {p:.9g}, q = {q:.9g}"
        facts += "" if draws is None else f", draw {own[request, step]:.9g}"
        was_accepted = accepted[request, step]
        raise Violation(
            f"draft token {step} was {'accepted' if was_accepted else 'rejected'} ({facts})",
            at=f"lengths[{request}]",
            expected=step + 1 if was_accepted else f"at least {step + 2}",
            actual=lengths[request],
        )


def require_tokens(batch: Batch, answer: Any, draws: NDArray[Any] | None) -> None:
    """Require the accepted tokens, and then one that its draw selects, or that some draw could.

    As a share of the total, a running sum of n weights is off by at most 4 roundings in the
    tables' dtype (the difference and its normalising, in the sum and in the total) and 3n in
    float32 (the total, the running sum, and underflow in normalising), in any order.
    """
    same_shape((len(batch.slots), len(batch.steps) + 1), answer.ids.shape, "ids")
    stops = answer.lengths - 1
    same(counted(batch.draft, stops), counted(answer.ids[:, :-1], stops), "ids")
    p, weights = batch.rows(stops)
    allowed = weights > 0
    if draws is not None:
        own, sums = draws[batch.slots, None].astype(np.float64), weights.cumsum(axis=1)
        error = 3 * allowed.sum(axis=1, keepdims=True) * _ROUNDOFF
        slack = 2 * float(batch.table.eps) + error / (1 - error)
        total = sums[:, -1:]
        allowed &= (sums >= (own - slack) * total) & (sums - weights <= (own + slack) * total)
    allowed = np.where(weights.any(axis=1, keepdims=True), allowed, p > 0)
    each = np.arange(len(stops))
    tokens = answer.ids[each, stops]
    known = (tokens >= 0) & (tokens < p.shape[1])
    for request in np.flatnonzero(~known | ~allowed[each, np.where(known, tokens, 0)]):
        choices = np.flatnonzero(allowed[request]).tolist()
        weightless = not known[request] or weights[request, tokens[request]] == 0
        raise Violation(
            "the sampled token " + ("has no weight" if weightless else "is not its draw's"),
            at=f"ids[{request}, {stops[request]}]",
            expected=choices[0] if len(choices) == 1 else f"one of {show(choices)}",
            actual=tokens[request],
        )


def require_frequencies(batch: Batch, answer: Any) -> None:
    """Require each outcome to come up about as often as it should. Tokens must be possible ones.

    Given the drafts, each request's chance of each outcome is known exactly. A count is then a sum
    of n independent trials, whose mean strays from m to x with a chance of at most
    exp(−n · KL(x ‖ m)) on each side (Hoeffding, 1963). The union bound covers all the counts.
    """
    requests, vocabulary = len(batch.slots), batch.case["target_probs"].shape[2]
    tokens = np.arange(vocabulary)
    reached = np.ones(requests)
    events: list[tuple[str, Floats, Bools]] = []
    for step in range(len(batch.steps) + 1):
        column = min(step, batch.steps[-1])
        passes = np.minimum(batch.p / batch.q, 1)[:, column] * (step < batch.lengths)
        weights = batch.rows(np.minimum(step, batch.lengths))[1]
        stops = (reached * (1 - passes))[:, None] * weights / weights.sum(axis=1, keepdims=True)
        reached = reached * passes
        emits = stops + reached[:, None] * (batch.draft[:, [column]] == tokens)
        last, there = answer.lengths[:, None] == step + 1, answer.lengths[:, None] > step
        seen = answer.ids[:, [step]] == tokens
        events += [
            (f"emit token {{}} at position {step}", emits, seen & there),
            (f"stop at position {step}", stops.sum(axis=1, keepdims=True), last),
            (f"stop at position {step} with token {{}}", stops, seen & last),
        ]
    limit = math.log(2 * sum(chances.shape[1] for _, chances, _ in events) / FALSE_ALARM)
    for words, chances, happened in events:
        for token, (mean, share) in enumerate(zip(chances.mean(0), happened.mean(0), strict=True)):
            if requests * _divergence(share, mean) > limit:
                raise Violation(
                    f"of {requests} requests, too {'many' if share > mean else 'few'} "
                    + words.format(token),
                    expected=round(mean * requests, 1),
                    actual=round(share * requests),
                )


def _divergence(share: float, mean: float) -> float:
    sides = ((share, mean), (1 - share, 1 - mean))
    return sum(x * math.log(x / m) if m > 0 else math.inf for x, m in sides if x > 0)
