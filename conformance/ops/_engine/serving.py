"""The clauses of `generate` that need no reference, and so hold for a server with any weights."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.process.protocol.messages import Declined
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring import results
from portproof.conformance.authoring.clause import Call, Check, Op, Refused, Skipped
from portproof.conformance.authoring.compare import Violation, require
from portproof.conformance.ops._engine import decoding, stages
from portproof.conformance.ops._engine.checkpoint import Checkpoint, located
from portproof.fixtures.case import Case, Cases
from portproof.fixtures.chats import user
from portproof.fixtures.serving import DAMAGES, Served
from portproof.reports.store import write_bytes

FACET = "replies"
#: For each new token, the logprobs of the likeliest tokens, the chosen one first.
Reply = list[dict[str, float]]
_NEW_TOKENS = 4
#: Answers differ if they are this many times further apart than repeats of one request are, and
#: further than float32's rounding puts them.
_TIMES_THE_NOISE, _ROUNDING = 3, 1e-4
#: Under more noise than this, other media may change an answer without that showing.
_QUIET = 0.02
#: Servers clamp or round the logprobs below this.
_NEGLIGIBLE = -50.0


def add_clauses(op: Op, checkpoint: Checkpoint) -> None:
    fed = Served(lambda: checkpoint.chats, lambda: checkpoint.settings)

    def clause(id: str, cases: Any) -> Callable[[Check], Check]:
        return op.must(id, cases=Cases(cases), facet=FACET, read=_read)

    @clause("answers-ordinary-media", fed.ordinary)
    def _(call: Call, case: Case) -> None:
        """With any weights, a request with ordinary pictures, videos or clips is answered."""
        checkpoint.ids(case["messages"])  # It may refuse what the processor refuses.
        call(**located({"requests": [case["messages"]], "new_tokens": 1}))

    @clause("refuses-broken-media", fed.odd)
    def _(call: Call, case: Case) -> None:
        """A file that is not media is refused, with a 4xx. One that is cut short or tiny is
        refused or answered. Neither brings a 5xx or a hang."""
        damage, may_answer = DAMAGES[case["damage"]]
        whole = Path(decoding.located(case["item"]["path"]))
        file = whole.with_name(f"{case['damage'].replace(' ', '-')}-{whole.name}")
        write_bytes(file, damage(whole.read_bytes()))
        try:
            call(requests=[user({**case["item"], "path": str(file)}, "what")], new_tokens=1)
        except (Refused, Declined):
            return
        kind = case["item"]["type"]
        require(may_answer, f"it answers a request whose {kind} is {case['damage']}")

    @clause("depends-on-its-media", fed.pairs)
    def _(call: Call, case: Case) -> None:
        """Other media in the same prompt change the logprobs by more than a repeat does."""
        pair = _Pair(call, case)
        if pair.distinct:
            return
        words = f"by {pair.apart:.2g}, and a repeat of one request by {pair.noise:.2g}"
        if pair.noise > _QUIET:
            raise CannotCheck(f"its noise hides whether media matter: they move logprobs {words}")
        raise Violation(f"{case.name or 'another item'} changes its logprobs {words}")

    @clause("not-its-predecessors-answer", fed.pairs_and_texts)
    def _(call: Call, case: Case) -> None:
        """A request does not get the answer of the one before it."""
        pair = _Pair(call, case).told_apart()
        for which in (0, 1):
            pair.require_own([which], "after the other request")

    @clause("not-its-neighbours-answer", fed.pairs_and_texts)
    def _(call: Call, case: Case) -> None:
        """A request does not get the answer of another that is served at the same time."""
        pair = _Pair(call, case).told_apart()
        for batch in ([0, 1, 1, 0], [1, 0, 1, 0]):
            pair.require_own(batch, "beside the other request")


class _Pair:
    """Two requests, and their answers once nothing else has come before them."""

    def __init__(self, call: Call, case: Case) -> None:
        self._call, self._requests = call, (case["first"], case["second"])
        # The first repeat is dropped, since it follows another request. A batch has other noise.
        first = [self._ask([0])[0] for _ in range(3)][1:] + self._ask([0, 0, 0])
        second = [self._ask([1])[0] for _ in range(3)][1:]
        self._own = first, second
        repeats = (pair for own in self._own for pair in itertools.combinations(own, 2))
        self.noise = max(itertools.starmap(_distance, repeats))
        self.apart = min(itertools.starmap(_distance, itertools.product(first, second)))
        self.distinct = self.apart > _TIMES_THE_NOISE * self.noise + _ROUNDING
        if self.noise > _ROUNDING:
            call.memo["noise"] = max(self.noise, call.memo.get("noise", 0))
            call.notes["noise"] = f"its logprobs vary by {call.memo['noise']:.1g} between repeats"

    def told_apart(self) -> _Pair:
        """Answers that are alike cannot be mixed up. `depends-on-its-media` reports those."""
        if not self.distinct:
            raise Skipped
        return self

    def require_own(self, batch: Sequence[int], when: str) -> None:
        """Noise may move an answer, but not most of the way to the other request's."""
        for which, reply in zip(batch, self._ask(batch), strict=True):
            own, other = (
                min(_distance(reply, known) for known in self._own[side])
                for side in (which, 1 - which)
            )
            if _TIMES_THE_NOISE * other < own:
                raise Violation(
                    f"{when}, {stages.outline(self._requests[which])} gets that one's answer: "
                    f"its logprobs are {other:.2g} from those, and {own:.2g} from its own"
                )

    def _ask(self, batch: Sequence[int]) -> list[Reply]:
        requests: list[Messages] = [self._requests[which] for which in batch]
        replies = self._call(**located({"requests": requests, "new_tokens": _NEW_TOKENS}))
        require(len(replies) == len(batch), f"{len(batch)} requests got {len(replies)} answers")
        if not all(replies):
            raise CannotCheck("it gives no logprobs, so its answers cannot be told apart")
        return list(replies)


def _read(given: Any) -> list[Reply | None]:
    def step(pairs: Any) -> dict[str, float]:
        found: dict[str, float] = {}
        for token, logprob in results.items(pairs, "pairs of a token and its logprob"):
            found.setdefault(token, float(logprob))  # Parts of characters may print alike.
        return found

    replies = results.items(given, "a reply for each request")
    return [reply and list(map(step, results.items(reply, "steps"))) for reply in replies]


def _distance(one: Reply, other: Reply) -> float:
    """The most that a logprob is known to differ, as far as both chose the same tokens. A token
    that one of them does not list is at most as likely there as the last that it does."""
    found = 0.0
    for steps in zip(one, other, strict=False):
        for own, theirs in (steps, steps[::-1]):
            for token, logprob in own.items():
                gap = logprob - theirs.get(token, min(logprob, *theirs.values()))
                found = max(found, gap if logprob > _NEGLIGIBLE else 0)
        if next(iter(steps[0])) != next(iter(steps[1])):
            break
    return found
