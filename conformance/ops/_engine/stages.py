"""Says where a wrong answer comes from: the first stage, the setting and the smallest request."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.process.protocol.messages import Declined
from portproof.conformance.authoring.clause import Call, Skipped
from portproof.conformance.authoring.compare import Violation
from portproof.conformance.ops._engine import decoding, prompts, values
from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.fixtures import media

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
    elif alone and "image_values" in stage:
        stage = _resizing(checkpoint, alone, messages) or stage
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
            shorter = {**message, "content": _joined(content[:at], content[at + 1 :])}
            yield [*messages[:turn], shorter, *messages[turn + 1 :]]


def _joined(before: list[Part], after: list[Part]) -> list[Part]:
    """Two texts that meet become one, since some stacks put a newline between them."""
    if before and after and "text" in before[-1] and "text" in after[0]:
        both = {"type": "text", "text": before[-1]["text"] + after[0]["text"]}
        return [*before[:-1], both, *after[1:]]
    return before + after


def _resizing(checkpoint: Checkpoint, trial: Trial, messages: Messages) -> str | None:
    """For a backend that hides its pixels: whether it is the resize of one picture that is wrong.
    Every filter leaves a picture of one colour as it is, but a border shows on it."""
    from PIL import Image

    item, *others = chats.parts(messages)
    if others or not checkpoint.resizes(item) or checkpoint.resizes(checkpoint.chats.item("image")):
        return None

    def passes_with(path: str) -> bool:
        return _passes(trial, chats.with_parts(messages, lambda part: {**part, "path": path}))

    size = checkpoint.chats.size
    if not passes_with(media.picture(*size)):
        return None
    with Image.open(decoding.located(item["path"])) as image:
        flat = media.picture(image.width, image.height, style="flat")
    words = "It comes from the resize, since a picture that needs none is answered rightly"
    if passes_with(flat):
        return f"{words}. So is one of one colour, so its filter or its crop differs"
    if passes_with(media.picture(*size, style="flat")):
        return f"{words}. One of one colour is wrong too, so it is padded otherwise (letterboxed)"
    return words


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
