"""Conversations in transformers' chat format, as the ops that need a checkpoint take them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.huggingface import AXES

Part = Mapping[str, Any]
Messages = list[dict[str, Any]]


def parts(value: Any) -> Iterator[Part]:
    """Each image, video and clip in a conversation, or in any nesting of conversations."""
    if _is_item(value):
        yield value
    elif isinstance(value, (Mapping, list, tuple)):
        for inner in value.values() if isinstance(value, Mapping) else value:
            yield from parts(inner)


def with_parts(value: Any, change: Callable[[Part], Part]) -> Any:
    """A copy in which each of those has been changed."""
    if _is_item(value):
        return change(value)
    if isinstance(value, Mapping):
        return {key: with_parts(inner, change) for key, inner in value.items()}
    return [with_parts(inner, change) for inner in value] if isinstance(value, list) else value


def kinds(value: Any) -> Counter[str]:
    """How many items of each modality it holds."""
    return Counter(part["type"] for part in parts(value))


def alone(part: Part) -> Messages:
    """The conversation that holds one item and a word."""
    return [{"role": "user", "content": [dict(part), {"type": "text", "text": "what"}]}]


def as_openai(messages: Sequence[Mapping[str, Any]]) -> Messages:
    """In the format of OpenAI's API. Files go by URL, so that a stack's own loaders read them."""

    def part(given: Part) -> Part:
        if given["type"] == "text":
            return dict(given)
        kind = f"{given['type']}_url"
        return {"type": kind, kind: {"url": Path(given["path"]).as_uri()}}

    return [{**message, "content": list(map(part, message["content"]))} for message in messages]


def _is_item(value: Any) -> bool:
    return isinstance(value, Mapping) and value.get("type") in tuple(AXES)
