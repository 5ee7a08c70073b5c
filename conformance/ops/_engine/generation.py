"""The clauses of `generate`."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from portproof.adapters.backend import MAIN
from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Check, Op
from portproof.conformance.authoring.compare import Violation, require
from portproof.conformance.ops._engine import GROUP, beams, serving, stages
from portproof.conformance.ops._engine.answers import FLOAT32, Answer, Judge, read_answers
from portproof.conformance.ops._engine.checkpoint import Checkpoint, located
from portproof.conformance.ops._engine.conventions import noting_gaps
from portproof.fixtures.case import Case, Cases
from portproof.fixtures.generation import NEW_TOKENS, Requests

#: The clause whose cases are two calls, which an exported case cannot be.
IN_TURN = "ignores-earlier-requests"


def generate_op(checkpoint: Checkpoint, template: Callable[..., Any]) -> Op:
    """`template` gives the op its name, arguments and specification."""

    @functools.wraps(template)
    def reference(requests: Sequence[Messages], new_tokens: int) -> list[Answer]:
        return [_greedy(checkpoint, messages, new_tokens) for messages in requests]

    checks, fed = _Checks(checkpoint), Requests(lambda: checkpoint.chats, checkpoint.span)
    drawn = checkpoint.drawn(lambda messages: {"requests": [messages], "new_tokens": NEW_TOKENS})
    own = Cases(fed.alone, drawn, draws=2)
    op = Op(reference, group=GROUP, cases=own, read=read_answers, bounds=lambda case: FLOAT32)
    op.exact = False

    def add(
        id: str,
        sentence: str,
        cases: Any,
        check: Check,
        facet: str = MAIN,
        read: Any = read_answers,
    ) -> None:
        (noted := noting_gaps(check)).__doc__ = sentence
        given = cases if isinstance(cases, Cases) else Cases(cases)
        op.must(id, cases=given, facet=facet, read=read)(noted)
        op.clauses[-1] = replace(op.clauses[-1], needs_gpu=facet in ("bfloat16", "graphs"))

    add(
        "matches-reference",
        """The answer matches the reference for text alone, one media item, several items, mixed
        kinds, a repeated item and several turns.""",
        own,
        checks.served,
    )
    add(
        "same-after-a-resize",
        "The answer matches the reference for a tall and a wide picture, which must be resized.",
        fed.resized,
        checks.served,
    )
    add(
        "same-in-a-batch",
        "Each answer matches the reference when requests are served together.",
        fed.batches,
        checks.served,
    )
    add(
        IN_TURN,
        """The answer matches the reference after a request with the same ids and other media, and
        for a text request that follows one with media.""",
        fed.after_others,
        checks.after_others,
    )
    add(
        "same-in-chunks",
        "The answer matches the reference when prefill is cut before, at and inside a media item.",
        fed.chunks,
        checks.served,
        "chunked",
    )
    add(
        "ends",
        "A request finishes correctly when one step can hold either of its items but not both.",
        fed.crowded,
        checks.served,
        "chunked",
    )
    add(
        "same-from-warm-caches",
        "The answer is the same from warm prefix, processor and encoder caches.",
        fed.rounds,
        checks.from_caches,
        "cached",
        lambda given: list(map(read_answers, results.items(given, "a result for each round"))),
    )
    add(
        "same-with-speculation",
        "The answer is the same with n-gram speculation on.",
        fed.repetitive,
        checks.served,
        "speculative",
    )
    add(
        "finds-the-beams",
        """Beam search returns the beams that `beam_step`, `gather_tree` and `beam_score` give on
        the reference's logprobs.""",
        fed.beams,
        checks.finds_beams,
        "beams",
        beams.read_beams,
    )
    add(
        "scores-the-prompt",
        "The logprobs of the prompt's own tokens are the reference's.",
        fed.prompts,
        checks.scores_prompt,
        "prompt_logprobs",
        results.array,
    )
    add(
        "same-in-bfloat16",
        "In bfloat16 the answer is as near as the reference's own error in bfloat16 allows.",
        fed.few,
        functools.partial(checks.served, setting="in bfloat16", dtype="bfloat16"),
        "bfloat16",
    )
    add(
        "same-with-cuda-graphs",
        "The answer is the same with CUDA graphs.",
        fed.few,
        functools.partial(checks.served, setting="with CUDA graphs"),
        "graphs",
    )
    serving.add_clauses(op, checkpoint)
    return op


def _greedy(checkpoint: Checkpoint, messages: Messages, new_tokens: int) -> Answer:
    ids: list[int] = []
    logprobs: list[float] = []
    for _ in range(new_tokens):
        table = checkpoint.following(messages, ids)
        ids, logprobs = [*ids, int(table.argmax())], [*logprobs, table.max()]
    return Answer(ids, np.array(logprobs))


class _Checks:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint = checkpoint

    def served(
        self, call: Call, case: Case, setting: str | None = None, dtype: str | None = None
    ) -> None:
        self._have_references(case["requests"])
        settings = [setting] if setting else []
        settings += [f"in a batch of {len(case['requests'])}"] * (len(case["requests"]) > 1)
        if "chunk_tokens" in case:
            settings.append(f"with prefill in chunks of {case['chunk_tokens']} tokens")
        if "draft_tokens" in case:
            settings.append(f"with {case['draft_tokens']} draft tokens")
        judge = Judge(self.checkpoint, call, dtype)
        self._each(judge, case, call(**located(case)), " and ".join(settings) or None)

    def after_others(self, call: Call, case: Case) -> None:
        self._have_references([*case["earlier"], *case["requests"]])
        call(**located({"requests": case["earlier"], "new_tokens": case["new_tokens"]}))
        answers = call(**located({name: case[name] for name in ("requests", "new_tokens")}))
        setting = f"after {stages.outline(case['earlier'][-1])}"
        self._each(Judge(self.checkpoint, call), case, answers, setting)

    def from_caches(self, call: Call, case: Case) -> None:
        rounds = case["rounds"]
        self._have_references([messages for requests in rounds for messages in requests])
        found, setting = call(**located(case)), "with caches on"
        require(
            len(found) == len(rounds), f"there are {len(found)} results for {len(rounds)} rounds"
        )
        for requests, answers in zip(rounds, found, strict=True):
            self._each(
                Judge(self.checkpoint, call), {**case, "requests": requests}, answers, setting
            )
            setting = f"with caches warm from {stages.outline(requests[-1])}"

    def finds_beams(self, call: Call, case: Case) -> None:
        self._have_references([messages := case["messages"]])
        judge, given = Judge(self.checkpoint, call), call(**located(case))
        try:
            beams.compare(judge, messages, given, case["new_tokens"], case["width"])
        except Violation as violation:
            setting = f"with {case['width']} beams"
            raise self._explained(judge, messages, violation, setting) from None

    def scores_prompt(self, call: Call, case: Case) -> None:
        judge = Judge(self.checkpoint, call)

        def trial(messages: Messages) -> None:
            self.checkpoint.scores(messages, "", None)
            judge.prompt(messages, call(**located({"messages": messages})).astype(np.float64))

        try:
            trial(case["messages"])
        except Violation as violation:
            if violation.kind != "wrong":
                raise
            about = self.checkpoint, call, case["messages"], violation
            raise stages.explained(*about, trial, None) from None

    def _have_references(self, requests: Sequence[Messages]) -> None:
        """A backend may refuse what the reference's processor or model raises on, so it is not
        asked."""
        for messages in requests:
            self.checkpoint.following(messages, [])

    def _each(
        self, judge: Judge, case: Mapping[str, Any], answers: Sequence[Answer], setting: str | None
    ) -> None:
        requests = case["requests"]
        require(
            len(answers) == len(requests), f"{len(requests)} requests got {len(answers)} answers"
        )
        for messages, answer in zip(requests, answers, strict=True):
            require(answer.logprobs is not None or "draft_tokens" in case, "there are no logprobs")
            try:
                judge.answer(messages, answer, case["new_tokens"])
            except Violation as violation:
                raise self._explained(
                    judge, messages, violation, setting, case["new_tokens"]
                ) from None

    def _explained(
        self,
        judge: Judge,
        messages: Messages,
        violation: Violation,
        setting: str | None,
        new_tokens: int = NEW_TOKENS,
    ) -> Violation:
        plain = judge.call.facet(MAIN)

        def alone(messages: Messages) -> None:
            assert plain
            self._have_references([messages])
            given = read_answers(
                plain(**located({"requests": [messages], "new_tokens": new_tokens}))
            )
            require(len(given) == 1, f"one request got {len(given)} answers")
            Judge(self.checkpoint, plain).answer(messages, given[0], new_tokens)

        about = self.checkpoint, judge.call, messages, violation
        return stages.explained(*about, alone if plain else None, setting)
