"""Says where a wrong answer comes from: the first stage, the setting and the smallest request."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.process.protocol.messages import Declined
from portproof.conformance.authoring.clause import Call, Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops._engine import prompts, values
from portproof.conformance.ops._engine.checkpoint import Checkpoint

#: Raises `Violation` if the backend answers this conversation wrongly.
Trial = Callable[[Messages], None]
#: How many simpler requests a clause may try, for all its failures together.
_MOST_TRIES = 10


def explained(
    checkpoint: Checkpoint,
    call: Call,
    messages: Messages,
    violation: Violation,
    alone: Trial | None,
    setting: str | None,
) -> Violation:
    """`alone` serves a request by itself with no setting, as it was served if `setting` is None."""
    if setting and (alone is None or _passes(alone, messages)):
        right_alone = ". Alone and with no setting, its answer is right" * (alone is not None)
        violation.message = f"{setting}, {violation.message}{right_alone}"
        violation.message += f". The request: {outline(messages)}"
        return violation
    if alone:
        messages, violation = _smallest(call, alone, messages, violation)
    stage, earlier = _first_stage(checkpoint, call, messages)
    if earlier:
        violation.draw, stage = earlier.draw, f"{stage}: {earlier.message}"
    needs = ", with no setting" * bool(setting)
    violation.message += f". {stage}. The smallest request found{needs}: {outline(messages)}"
    return violation


def outline(messages: Messages) -> str:
    """Such as "user [text, photo-90x60-0.png]"."""
    turns = []
    for message in messages:
        parts = (Path(part.get("path", "text")).name for part in message["content"])
        turns.append(f"{message['role']} [{', '.join(parts)}]")
    return ", ".join(turns)


def _passes(trial: Trial, messages: Messages) -> bool:
    try:
        trial(messages)
    except (Violation, Declined, Skipped):
        return False
    return True


def _smallest(
    call: Call, trial: Trial, messages: Messages, violation: Violation
) -> tuple[Messages, Violation]:
    for simpler in _simpler(messages):
        call.memo["tries"] = call.memo.get("tries", 0) + 1
        if call.memo["tries"] > _MOST_TRIES:
            break
        try:
            with contextlib.suppress(Declined, Skipped):
                trial(simpler)
        except Violation as other:
            if other.kind == "wrong":
                return _smallest(call, trial, simpler, other)
    return messages, violation


def _simpler(messages: Messages) -> Iterator[Messages]:
    """The conversation as one of its turns, or without one of its items."""
    if len(messages) > 1:
        yield from ([message] for message in messages if message["role"] == "user")
    for turn, message in enumerate(messages):
        content = message["content"]
        for at in (at for at, part in enumerate(content) if "path" in part and len(content) > 1):
            shorter = {**message, "content": content[:at] + content[at + 1 :]}
            yield [*messages[:turn], shorter, *messages[turn + 1 :]]


def _first_stage(
    checkpoint: Checkpoint, call: Call, messages: Messages
) -> tuple[str, Violation | None]:
    unseen: dict[str, None] = {}
    op = prompts.prompt_op(checkpoint)
    ids, count = call.other(op), call.other(op, "count")
    try:
        if ids or count:
            (prompts.compare if ids else prompts.compare_count)(checkpoint, ids or count, messages)  # type: ignore[arg-type]
    except Violation as violation:
        return "The first stage that differs is prompt_ids", violation
    except (Declined, Skipped):
        ids = None
    if not ids:
        unseen[op.name] = None
    for part in chats.parts(messages):
        op = values.values_op(checkpoint, part["type"])
        try:
            if (own := call.other(op)) is None:
                raise Skipped
            values.compare(checkpoint, own, part)
        except Violation as violation:
            return f"The first stage that differs is {op.name}", violation
        except (Declined, Skipped):
            unseen[op.name] = None
    if unseen:
        return (
            f"It comes from the model, or from {' or '.join(unseen)}, which it does not show",
            None,
        )
    return "The first stage that differs is the model, whose inputs are right", None
