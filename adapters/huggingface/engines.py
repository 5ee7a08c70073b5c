"""Binds a stack's forked engines to the ops of a tiny checkpoint."""

from __future__ import annotations

import abc
import functools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar

from portproof.adapters.backend import MAIN, Backend, Function
from portproof.adapters.helpers.forking import Forked, Stack, get_ready
from portproof.adapters.huggingface import AXES, Model, chats
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.huggingface.entries import Current
from portproof.adapters.signals import CannotCheck, NotOffered, ran_on


class Engines(abc.ABC):
    """A model's engines. The one with the user's settings lasts, and so does the latest other."""

    stack: ClassVar[Stack]

    def __init__(self, model: Model, folder: str, device: str) -> None:
        self.model, self.folder, self.device = model, folder, device
        self._running: dict[str, Forked] = {}
        self._unstarted: dict[str, Exception] = {}

    def engine(self, **settings: Any) -> Forked:
        arguments = {**self.model.engine_args, **settings}
        key = json.dumps(settings, sort_keys=True)
        if key in self._unstarted:
            raise self._unstarted[key]
        if key not in self._running or self._running[key].closed:
            for other in set(self._running) - {"{}"} if settings else ():
                self._running.pop(other).close()
            try:
                self._running[key] = Forked(self.stack, self.folder, self.device, arguments)
            except (NotOffered, CannotCheck) as error:
                self._unstarted[key] = error
                raise
        return self._running[key]

    def close(self) -> None:
        for engine in self._running.values():
            engine.close()

    @abc.abstractmethod
    def require(self, method: str) -> None:
        """Raises if this method cannot be checked, for this model and on this device."""

    @abc.abstractmethod
    def declines(self, modality: str, count: int) -> str | None:
        """Why a request with so many such items cannot be judged, if it cannot."""

    def differs_by_convention(self, part: chats.Part) -> str | None:
        """Why the model's answer to this item cannot be held to transformers', if it cannot."""
        return None

    def prompt_ids(self, messages: Messages) -> Any:
        return self.engine().ask("prompt_ids", messages)

    def values(self, modality: str, path: str) -> Any:
        return self.engine().ask("values", modality, path)

    def generate(self, requests: Sequence[Messages], new_tokens: int, **settings: Any) -> Any:
        return self._run(settings, "rounds", [requests], new_tokens)[0]

    def cached(self, rounds: Sequence[Sequence[Messages]], new_tokens: int) -> Any:
        return self._run({}, "rounds", rounds, new_tokens)

    def beams(self, messages: Messages, new_tokens: int, width: int) -> Any:
        return self._run({}, "beams", messages, new_tokens, width)

    def prompt_logprobs(self, messages: Messages) -> Any:
        return self._run({}, "prompt_logprobs", messages)

    def bfloat16(self, requests: Sequence[Messages], new_tokens: int) -> Any:
        return self.generate(requests, new_tokens, dtype="bfloat16")

    def dtype(self) -> str:
        return str(self.engine().about["dtype"])

    def _run(self, settings: Mapping[str, Any], method: str, *arguments: Any) -> Any:
        engine = self.engine(**settings)
        ran_on("gpu" if self.device == "cuda" else "emulated")
        return engine.ask(method, *arguments)


_current: list[Engines] = []


def bind(
    backend: Backend, kind: type[Engines], current: Current[Any], facets: Sequence[str], note: str
) -> None:
    """Declare the entries. Each of `facets` is a method of `kind`, and `note` is for `generate`."""

    def declare(op: str, method: str, modality: str | None = None, **fields: Any) -> None:
        register = backend.entry(op, timed=False, **{"unsupported": _declines, **fields})
        register(functools.partial(_load, kind, current, method, modality))

    backend.start_engine = functools.partial(get_ready, kind.stack)
    declare("prompt_ids", "prompt_ids")
    for modality in AXES:
        declare(f"{modality}_values", "values", modality)
    for facet in (MAIN, *facets, "dtype"):
        method = facet or "generate"
        declare("generate", method, facet=facet, note=note, unsupported=_declines_to_generate)


def _load(
    kind: type[Engines],
    current: Current[Any],
    method: str,
    modality: str | None,
    symbol: Any,
    device: str,
) -> Function:
    model, folder = current.model, current.checkpoint
    for name in ("quantization", "kv_cache_dtype"):
        if model.engine_args.get(name) not in (None, "auto"):
            raise CannotCheck(f"--engine-arg {name} rounds by more than any bound allows for")
    if not _current or (_current[0].folder, _current[0].model) != (folder, model):
        while _current:
            _current.pop().close()
        _current.append(kind(model, folder, device))
    _current[0].require(method)
    _current[0].engine()
    if modality and (why := _current[0].declines(modality, 1)):
        raise NotOffered(why)
    function: Callable[..., Any] = getattr(_current[0], method)
    return functools.partial(function, modality) if modality else function


def _declines(arguments: Mapping[str, Any]) -> str | None:
    rounds = arguments.get("rounds") or [arguments.get("requests") or [arguments.get("messages")]]
    for messages in (messages for requests in rounds for messages in requests):
        for modality, count in chats.kinds(messages).items():
            if why := _current[0].declines(modality, count):
                return why
    return None


def _declines_to_generate(arguments: Mapping[str, Any]) -> str | None:
    reasons = map(_current[0].differs_by_convention, chats.parts(arguments))
    return _declines(arguments) or next(filter(None, reasons), None)
