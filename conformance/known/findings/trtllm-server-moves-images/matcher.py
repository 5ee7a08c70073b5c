from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages
from portproof.conformance.known import Known
from portproof.fixtures import media
from portproof.fixtures.chats import part, user


def are_moved(actual: Sequence[int], expected: Sequence[int], messages: Messages) -> bool:
    """Whether the ids are the same ones, but for the whitespace at each part's edge."""
    ours, theirs = Counter(expected), Counter(actual)
    parts = sum(len(message["content"]) for message in messages)
    (placeholder, count), *_ = ours.most_common(1)
    return theirs[placeholder] >= count and ((ours - theirs) + (theirs - ours)).total() <= 2 * parts


KNOWN = [
    Known(
        "prompt_ids.matches-reference",
        entry="server",
        case={"messages": user("look", part("image", media.picture(60, 90)), "what")},
        region=lambda messages: any(chats.parts(messages)),
        kind="wrong",
        symptom=are_moved,
    ),
]
