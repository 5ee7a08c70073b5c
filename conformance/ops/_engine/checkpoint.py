"""A model's tiny checkpoint, and what transformers makes of it in the reference's worker."""

from __future__ import annotations

import functools
import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.huggingface import AXES, Modality, chats
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.signals import CannotCheck
from portproof.conformance.authoring.clause import Skipped
from portproof.conformance.ops._engine import decoding
from portproof.fixtures.chats import Chats
from portproof.fixtures.media_cases import own_size

#: The two greys whose values tell the size of one grey level.
_GREYS = (64, 192)
#: Black, white and padding, in each of three channels.
_FEW_VALUES = 9
#: By modality, the spread and the mean of an error in its values.
Noise = Mapping[Modality, tuple[float, float]]


class Unanswered(Skipped):
    """transformers raises on this input, so there is nothing to compare a backend with."""


class Values(NamedTuple):
    array: NDArray[np.float32]
    #: How many of a clip's frames are not padding, if the processor says.
    frames: int | None
    #: Whether the processor works in bfloat16, as Llama 4's does.
    coarse: bool


class Shown(NamedTuple):
    """A backend's values for one file, which are right by this reading."""

    reading: str
    expected: NDArray[np.float32]
    actual: NDArray[np.float32]


class Scores(NamedTuple):
    """For each token: its logprob, and the likeliest token in its place with that one's."""

    own: NDArray[np.float64]
    best: NDArray[np.float64]
    best_ids: NDArray[np.int64]


class Checkpoint:
    """This base has no model, and so no answers. Its cases show what any model's look like."""

    def __init__(self) -> None:
        self._replies: dict[str, dict[str, Any]] = {}
        self._levels: dict[Modality, float] = {}
        #: By a digest, the values of the request that was last `adopting`.
        self._adopted: dict[str, list[NDArray[np.float32]]] = {}

    def ask(self, command: str, **payload: Any) -> dict[str, Any]:
        """Run a command of `worker/reference.py`."""
        raise Skipped

    def drawn(self, arguments: Callable[[Messages], Mapping[str, Any]]) -> Any:
        """A Hypothesis strategy for the cases that these make of drawn conversations."""
        return None

    @property
    def modalities(self) -> Sequence[Modality]:
        return tuple(AXES)

    @property
    def placeholder_ids(self) -> Sequence[int]:
        return ()

    @property
    def settings(self) -> Mapping[str, Mapping[str, Any]]:
        """By modality, the processor's settings that cases are aimed by."""
        return {}

    @property
    def may_pad_hop(self) -> bool:
        """Whether the processor itself pads some clips to a whole hop, as in a batch."""
        return False

    @property
    def rate(self) -> int:
        return int(self.settings.get("audio", {}).get("sampling_rate") or 16_000)

    @functools.cached_property
    def chats(self) -> Chats:
        return Chats(self.modalities, self.rate, own_size(self.settings.get("image", {})))

    def readings(self, messages: Messages) -> list[str]:
        """The conventions by which its files may be read, or else "" for the one way."""
        found = (reading for part in chats.parts(messages) for reading in decoding.readings(part))
        has_clip = "audio" in chats.kinds(messages)
        padded = [decoding.PADDED] * (has_clip and self.may_pad_hop)
        return [*(dict.fromkeys(found) or [""]), *padded]

    def ids(self, messages: Messages, reading: str = "") -> list[int]:
        return list(self._about("ids", messages, reading)["ids"])

    def video_marker(self, messages: Messages) -> int | None:
        """The id that marks its videos, if the processor gives their placeholders another."""
        marker: int | None = self._about("ids", messages, "").get("video_marker")
        has_video = "video" in chats.kinds(messages)
        return marker if has_video and marker not in self.ids(messages) else None

    def span(self, messages: Messages) -> tuple[int, int] | None:
        """Where the prompt's placeholders begin and end, if it has any."""
        try:
            at = np.flatnonzero(np.isin(self.ids(messages), self.placeholder_ids))
        except Skipped:
            return None
        return (int(at[0]), int(at[-1]) + 1) if at.size else None

    def values(self, part: Part, reading: str = "", resampler: str | None = None) -> Values:
        try:
            return self.processed(decoding.decoded(part, reading, self.rate, resampler), reading)
        except Unanswered as error:
            if not reading and part == self.chats.item(part["type"]):
                raise CannotCheck(f"the reference fails on one item: {error}") from None
            raise

    def processed(self, decoded: Part, reading: str = "") -> Values:
        reply = self.ask("values", part=decoded, options=decoding.OPTIONS.get(reading, {}))
        found = self._answered(reply)
        return Values(found["values"], found["frames"], found["coarse"])

    def level(self, modality: Modality) -> float:
        """How much the values change for one grey level, in the channel where that is most."""
        if modality not in self._levels:
            part = decoding.decoded(self.chats.item(modality), "", self.rate)
            flat = ({**part, "data": np.full_like(part["data"], grey)} for grey in _GREYS)
            dark, light = (self.processed(each).array for each in flat)
            self._levels[modality] = float(np.abs(light - dark).max()) / (_GREYS[1] - _GREYS[0])
        return self._levels[modality]

    def resizes(self, part: Part) -> bool:
        """A chequerboard of the picture's size keeps its few values only if it is not resized."""
        decoded = decoding.decoded(part, "", self.rate)
        board = np.indices(decoded["data"].shape).sum(0) % 2 * 255
        found = self.processed({**decoded, "data": board.astype(np.uint8)}).array
        return len(np.unique(found)) > _FEW_VALUES

    def adopting(self, messages: Messages, shown: Mapping[str, Shown]) -> Messages:
        """The same request, for which the model is given a backend's values of these paths."""
        digests = {
            path: hashlib.sha256(one.actual.tobytes()).hexdigest() for path, one in shown.items()
        }
        self._adopted = {digests[path]: [one.expected, one.actual] for path, one in shown.items()}
        marked: Messages = chats.with_parts(
            messages, lambda p: {**p, "values": digests.get(p["path"])}
        )
        return marked

    def scores(self, messages: Messages, reading: str, answer: Sequence[int] | None) -> Scores:
        """Of the answer's tokens, or with None of the prompt's after the first."""
        return Scores(**self._about("scores", messages, reading, answer=answer))

    def following(self, messages: Messages, answer: Sequence[int]) -> NDArray[np.float64]:
        """The logprob of each token that can come next."""
        return np.asarray(self._about("following", messages, "", answer=answer)["logprobs"])

    def movement(
        self,
        messages: Messages,
        reading: str,
        answer: Sequence[int] | None,
        dtype: str = "float32",
        noise: Noise | None = None,
    ) -> float:
        """The most that any of the reference's own logprobs move in that dtype, with that noise."""
        how = {"answer": answer, "dtype": dtype, "noise": noise or {}}
        try:
            return float(self._about("movement", messages, reading, **how)["movement"])
        except Unanswered as error:
            raise CannotCheck(f"no bound can be derived in {dtype}: {error}") from None

    def token_ids(self, texts: Sequence[str]) -> list[int]:
        ids: list[int] = self._answered(self.ask("token_ids", texts=texts))["ids"]
        if -1 in ids:
            raise CannotCheck(f"{texts[ids.index(-1)]!r} is not the text of exactly one token")
        return ids

    def _about(self, command: str, messages: Messages, reading: str, **more: Any) -> dict[str, Any]:
        options = decoding.OPTIONS.get(reading, {})
        is_first = reading in (decoding.DROPPED, decoding.AVERAGED, decoding.SAMPLED)
        key = json.dumps([command, messages, "" if is_first else reading, more])
        if key not in self._replies:
            given = chats.with_parts(messages, functools.partial(self._decoded, reading))
            self._replies[key] = self.ask(command, messages=given, options=options, **more)
        ordinary = not options and any(messages == self.chats.one(m) for m in self.modalities)
        if ordinary and "raised" in self._replies[key]:
            raise CannotCheck(f"the reference fails on one item: {self._replies[key]['raised']}")
        return self._answered(self._replies[key])

    def _decoded(self, reading: str, part: Part) -> Part:
        adopted = {"values": self._adopted[part["values"]]} if part.get("values") else {}
        return {**decoding.decoded(part, reading, self.rate), **adopted}

    def _answered(self, reply: dict[str, Any]) -> dict[str, Any]:
        if "raised" in reply:
            raise Unanswered(reply["raised"])
        return reply


def located(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """A case's arguments as a backend gets them, with absolute paths."""
    found = chats.with_parts(
        arguments, lambda part: {**part, "path": decoding.located(part["path"])}
    )
    return {**found, "path": decoding.located(found["path"])} if "path" in found else dict(found)
