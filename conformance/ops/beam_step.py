"""What `beam_step` must do."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Op
from portproof.conformance.authoring.compare import Violation, require, same, same_shape
from portproof.fixtures import beam_step as fixtures
from portproof.fixtures.case import Case
from portproof.reference.beam_step import beam_step


def _require_all(holds: NDArray[np.bool_], message: str, name: str, found: Any) -> None:
    if not holds.all():
        index = np.argwhere(~holds)[0].tolist()
        raise Violation(message, at=f"{name}{index}", actual=getattr(found, name)[tuple(index)])


def _require_own_scores(case: Case, found: Any) -> None:
    """Each beam that goes on is a distinct candidate, which does not end, with its own score."""
    requests, width, vocabulary = case["log_probs"].shape
    for name, part in zip(found._fields, found, strict=True):
        same_shape((requests, width), part.shape, name)
    ids, parents, rows = found.ids, found.parents, np.arange(requests)[:, None]
    _require_all((ids >= 0) & (ids < vocabulary), "an id is out of range", "ids", found)
    _require_all((parents >= 0) & (parents < width), "a parent is out of range", "parents", found)
    _require_all(ids != case["end_ids"][:, None], "a beam that ended goes on", "ids", found)
    own = case["cum_log_probs"][rows, parents] + case["log_probs"][rows, parents, ids]
    same(own, found.cum_log_probs, "cum_log_probs")
    chosen = np.sort(parents * vocabulary + ids, axis=1)
    require((chosen[:, 1:] != chosen[:, :-1]).all(), "a candidate goes on twice", actual=ids)


def _compare(case: Case, found: Any) -> None:
    _require_own_scores(case, found)
    requests, width, _ = case["log_probs"].shape
    scores = case["cum_log_probs"][:, :, None] + case["log_probs"]
    ends = np.arange(requests), slice(None), case["end_ids"]
    ending = scores[ends]
    outclassed = (scores > ending[:, :, None]).sum(axis=2) >= 2 * width
    scores[ends] = -np.inf
    top = np.partition(scores.reshape(requests, -1), -width, axis=1)[:, -width:]
    same(-np.sort(-top, axis=1), found.cum_log_probs, "cum_log_probs")

    rivals = np.concatenate([top, ending], axis=1)
    among_the_best = (rivals[:, None, :] >= ending[:, :, None]).sum(axis=2) <= width
    aside = found.finished != -np.inf
    same(np.where(aside | among_the_best, ending, -np.inf), found.finished, "finished")
    message = "a beam ends, though 2W of its tokens are better"
    _require_all(~(aside & outclassed), message, "finished", found)


_SCORES = results.floats(np.float32)
op = Op(
    beam_step,
    group="Beams",
    cases=fixtures.STEPS,
    read=results.fields(
        ids=results.ints, parents=results.ints, cum_log_probs=_SCORES, finished=_SCORES
    ),
    compare=_compare,
    batched=("log_probs", "cum_log_probs", "end_ids"),
    sibling=fixtures.sibling,
    independent=("log_probs", "cum_log_probs", "end_ids"),
    workloads=fixtures.WORKLOADS,
)

op.matches("matches-reference", "The best W candidates that do not end go on, best first.")


@op.must("scores-follow-their-parent", cases=fixtures.ENDING)
def scores_follow_their_parent(call: Call, case: Case) -> None:
    """A new beam's score is its parent's plus its token's, and its token is not the end id."""
    _require_own_scores(case, call(**case))


op.matches(
    "ended-beams-are-set-aside",
    "A beam that ends is set aside, and W beams go on even when every one ends.",
    fixtures.ENDING,
)
op.sweep(
    "every-rank-of-an-ending",
    "An ending among the best W is set aside, wherever it ranks.",
    fixtures.sweeps,
)
op.matches(
    "banned-candidates-lose",
    "A beam or token of −inf is never chosen, so the first step gives W different tokens.",
    fixtures.BANNED,
)
op.matches(
    "ties-give-distinct-beams", "Candidates that tie each go on once at most.", fixtures.TIED
)
