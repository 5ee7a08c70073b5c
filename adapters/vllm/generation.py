"""A model's tiny checkpoint in vLLM's engine: its prompt ids, encoder's inputs and answers."""

from __future__ import annotations

import collections
import functools
import importlib.metadata
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from portproof.adapters.backend import MAIN, Function
from portproof.adapters.huggingface import AXES, Model, chats
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.signals import CannotCheck, NotOffered, ran_on
from portproof.adapters.vllm import BACKEND, models
from portproof.adapters.vllm.engine.families import differs_by_convention, gap
from portproof.adapters.vllm.engine.forking import Forked, get_ready

#: The first release whose engine runs on the platform plugin.
FIRST = (0, 30)
NOTE = "without a GPU, stand-ins in torch ran for vLLM's compiled kernels, which are not checked"


class Engines:
    """A model's engines. The one with the user's settings lasts, and so does the latest other."""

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
                self._running[key] = Forked(self.folder, self.device, arguments)
            except (NotOffered, CannotCheck) as error:
                self._unstarted[key] = error
                raise
        return self._running[key]

    def close(self) -> None:
        for engine in self._running.values():
            engine.close()

    def declines(self, modality: str, count: int) -> str | None:
        """Why a request with so many such items cannot be judged, if it cannot."""
        if count > (most := self.engine().about["limits"].get(modality, 0)):
            return f"vLLM takes {most or 'no'} {modality} in a request for this model"
        reading = (self.model.engine_args.get("media_io_kwargs") or {}).get(modality, ())
        if changed := [name for name in reading if not name.endswith("backend")]:
            return f"the reference cannot follow media_io_kwargs.{modality}.{changed[0]}"
        return None

    def prompt_ids(self, messages: Messages) -> Any:
        return self.engine().ask("prompt_ids", messages)

    def values(self, modality: str, path: str) -> Any:
        return self.engine().ask("values", modality, path)

    def generate(self, requests: Sequence[Messages], new_tokens: int, **settings: Any) -> Any:
        return self._run(settings, "rounds", [requests], new_tokens)[0]

    def chunked(self, requests: Sequence[Messages], new_tokens: int, chunk_tokens: int) -> Any:
        """vLLM refuses a step that is too small for an item which it may not cut."""
        tokens = max(chunk_tokens, self.engine().about["least_step"])
        return self.generate(requests, new_tokens, max_num_batched_tokens=tokens)

    def cached(self, rounds: Sequence[Sequence[Messages]], new_tokens: int) -> Any:
        return self._run({}, "rounds", rounds, new_tokens)

    def speculative(self, requests: Sequence[Messages], new_tokens: int, draft_tokens: int) -> Any:
        ngrams = {"method": "ngram", "prompt_lookup_min": 1, "prompt_lookup_max": 3}
        config = {**ngrams, "num_speculative_tokens": draft_tokens}
        return self.generate(requests, new_tokens, speculative_config=config)

    def beams(self, messages: Messages, new_tokens: int, width: int) -> Any:
        return self._run({}, "beams", messages, new_tokens, width)

    def prompt_logprobs(self, messages: Messages) -> Any:
        return self._run({}, "prompt_logprobs", messages)

    def bfloat16(self, requests: Sequence[Messages], new_tokens: int) -> Any:
        return self.generate(requests, new_tokens, dtype="bfloat16")

    def graphs(self, requests: Sequence[Messages], new_tokens: int) -> Any:
        return self.generate(requests, new_tokens, enforce_eager=False)

    def dtype(self) -> str:
        return str(self.engine().about["dtype"])

    def _run(self, settings: Mapping[str, Any], method: str, *arguments: Any) -> Any:
        engine = self.engine(**settings)
        ran_on("gpu" if self.device == "cuda" else "emulated")
        return engine.ask(method, *arguments)


_current: list[Engines] = []


def _load(method: str, modality: str | None, symbol: Any, device: str) -> Function:
    version = importlib.metadata.version("vllm")
    if tuple(map(int, version.split(".")[:2])) < FIRST:
        raise NotOffered("vLLM's engine is checked from release {}.{} on".format(*FIRST))
    model, folder = models.current.model, models.current.checkpoint
    for name in ("quantization", "kv_cache_dtype"):
        if model.engine_args.get(name) not in (None, "auto"):
            raise CannotCheck(f"--engine-arg {name} rounds by more than any bound allows for")
    if why := gap(model.model_type, device):
        raise NotOffered(why)
    if not _current or (_current[0].folder, _current[0].model) != (folder, model):
        while _current:
            _current.pop().close()
        _current.append(Engines(model, folder, device))
    _current[0].engine()
    if modality and (why := _current[0].declines(modality, 1)):
        raise NotOffered(why)
    function: Callable[..., Any] = getattr(_current[0], method)
    return functools.partial(function, modality) if modality else function


def _declines(arguments: Mapping[str, Any]) -> str | None:
    rounds = arguments.get("rounds") or [arguments.get("requests") or [arguments.get("messages")]]
    for messages in (messages for requests in rounds for messages in requests):
        counts = collections.Counter(part["type"] for part in chats.parts(messages))
        for modality, count in counts.items():
            if why := _current[0].declines(modality, count):
                return why
    return None


def _declines_to_generate(arguments: Mapping[str, Any]) -> str | None:
    family = _current[0].model.model_type
    reasons = (differs_by_convention(family, part) for part in chats.parts(arguments))
    return _declines(arguments) or next(filter(None, reasons), None)


def _declare(op: str, method: str, modality: str | None = None, **fields: Any) -> None:
    register = BACKEND.entry(op, timed=False, **{"unsupported": _declines, **fields})
    register(functools.partial(_load, method, modality))


BACKEND.start_engine = get_ready
_declare("prompt_ids", "prompt_ids")
for _modality in AXES:
    _declare(f"{_modality}_values", "values", _modality)
_FACETS = ("chunked", "cached", "speculative", "beams", "prompt_logprobs", "bfloat16", "graphs")
for _facet in (MAIN, *_FACETS, "dtype"):
    _declare(
        "generate", _facet or "generate", facet=_facet, note=NOTE, unsupported=_declines_to_generate
    )
