"""Beam search by the golden ops, on the reference's logprobs."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.authoring import results
from portproof.conformance.authoring.compare import Violation, require, same
from portproof.conformance.ops._engine.answers import Asked, Judge, read_ids
from portproof.reference.beam_score import beam_score
from portproof.reference.beam_step import beam_step
from portproof.reference.gather_tree import gather_tree

Following = Callable[[Sequence[int]], NDArray[np.float64]]


def read_beams(given: Any) -> list[Any]:
    read = results.fields(ids=read_ids, logprob=lambda total: float(results.array(total).sum()))
    return list(map(read, results.items(given, "a sequence of beams")))


def search(following: Following, steps: int, width: int) -> tuple[list[list[int]], float]:
    """The beams, best first, and the least that a kept candidate or a better beam won by."""
    # One position stands for the prompt.
    ids, parents = np.zeros((2, 1, width, steps + 1), np.int32)
    totals = np.array([[0] + [-np.inf] * (width - 1)], np.float32)
    beams: list[list[int]] = [[]] * width
    margin = np.inf
    for step in range(1, steps + 1):
        # No beam ends, so the end id is a further token that cannot be chosen.
        table = np.array([[np.append(following(beam), -np.inf) for beam in beams]], np.float32)
        end_ids = np.array([table.shape[-1] - 1], np.int32)
        best = np.sort(totals[..., None] + table, axis=None)[-width - 1 :]
        margin = min(margin, *np.diff(best)[: width if step == steps else 1])
        ids[..., step], parents[..., step], totals, _ = beam_step(table, totals, end_ids)
        pairs = zip(parents[0, :, step], ids[0, :, step].tolist(), strict=True)
        beams = [[*beams[parent], token] for parent, token in pairs]
    pool, none = np.zeros((1, 2 * width, steps + 1), np.float32), np.zeros(1, np.int32)
    found, *_ = gather_tree(
        step_ids=ids,
        parent_ids=parents,
        step_log_probs=np.zeros(ids.shape, np.float32),
        lengths=np.full((1, width), steps + 1, np.int32),
        cum_log_probs=totals,
        prompt_lengths=none + 1,
        end_ids=end_ids,
        length_penalties=np.ones(1, np.float32),
        done=none.astype(bool),
        finished_ids=pool.astype(np.int32),
        finished_log_probs=pool,
        finished_lengths=pool[..., 0].astype(np.int32),
        finished_cum_log_probs=pool[..., 0],
        finished_scores=pool[..., 0],
        finished_counts=none,
    )
    return found[0, :, 1:].tolist(), float(margin)


def compare(judge: Judge, messages: Messages, given: Sequence[Any], steps: int, width: int) -> None:
    """Where the search met a near tie, any beams will do that are distinct and scored rightly."""
    require(len(given) == width, f"there are {len(given)} beams, not {width}", actual=given)
    beams = [judge.ids(beam.ids, steps) for beam in given]
    require(len(set(map(tuple, beams))) == width, "a beam comes twice", actual=beams)
    theirs = _scores([beam.logprob for beam in given], steps)
    require(not (np.diff(theirs) > 0).any(), "the beams do not come best first", actual=theirs)

    def check(asked: Asked) -> None:
        following = functools.partial(judge.checkpoint.following, asked.messages)
        expected, margin = search(following, steps, width)
        are_tokens = all(0 <= id < len(following([])) for beam in beams for id in beam)
        require(are_tokens, "it gives an id that the model cannot", actual=beams)
        right = [sum(following(beam[:at])[id] for at, id in enumerate(beam)) for beam in beams]
        error = np.nan_to_num(np.abs(_scores(right, steps) - theirs), nan=np.inf)
        bound = judge.bound(asked, expected[0], error.max())
        if margin > 2 * steps * bound:
            same(expected, beams, "the list of beams")
        if (error > bound).any():
            at = int((error > bound).argmax())
            words = f"beam {at} is off by {error[at]:.2g} a token, where {bound:.1g} is allowed"
            raise Violation(words, at=f"beams[{at}]", expected=right[at], actual=given[at].logprob)
        judge.note(error.max(), bound)

    judge.by_any(messages, check)


def _scores(totals: Sequence[float], steps: int) -> NDArray[np.float32]:
    lengths, one = np.full((1, len(totals)), steps, np.int32), np.ones(1, np.float32)
    found = beam_score(np.array([totals], np.float32), lengths, np.zeros(1, np.int32), one)
    return np.asarray(found[0])
