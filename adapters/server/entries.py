"""What a server answers of `prompt_ids` and `generate`."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from portproof.adapters.backend import MAIN, Backend, Function, Pins
from portproof.adapters.huggingface import VOCABULARIES, Model, tiny
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.server.chat import HELLO, Chat, Step
from portproof.adapters.server.client import AT_ONCE
from portproof.adapters.signals import CannotCheck, NotOffered

_NO_USAGE = "the server gives no usage.prompt_tokens, so its prompts cannot be counted"
_NO_LOGPROBS = "the server gives no logprobs, so its answers cannot be compared"
_NOISE_TOKENS = 8


def backend(chat: Chat) -> Backend:
    served = _Served(chat)
    made = Backend("a server", chat.software, lambda version: Pins(()), use_model=served.use_model)
    loaders: dict[tuple[str, str], Callable[[], Any]] = {
        ("prompt_ids", "count"): served.counter,
        ("generate", MAIN): served.generator,
        ("generate", "replies"): lambda: served.replies,
        ("generate", "dtype"): lambda: served.dtype,
        ("generate", "noise"): lambda: served.noise,
    }
    for (op, facet), load in loaders.items():
        made.entry(op, facet=facet, timed=False)(functools.partial(_loaded, load))
    return made


def _loaded(load: Callable[[], Any], symbol: None, device: str) -> Any:
    return load()


class _Served:
    def __init__(self, chat: Chat) -> None:
        self._chat = chat

    def use_model(self, spec: Mapping[str, Any]) -> None:
        self._model = Model(**spec)
        if self._model.checkpoint and (made := tiny.describe(self._model.checkpoint)):
            self._chat.main = made.modalities[0]

    def counter(self) -> Function:
        folder = self._model.folder
        if not folder or not any(Path(folder, name).is_file() for name in VOCABULARIES):
            raise CannotCheck(
                "a prompt's length depends on the model's own tokenizer and chat template, which "
                f"--model {self._model} does not have. Give the folder or hub id that is served"
            )
        if self._chat.first.prompt_tokens is None:
            raise CannotCheck(_NO_USAGE)

        def count(messages: Messages) -> int:
            (answer,) = self._chat.answers([messages], 1, logprobs=False)
            if answer.prompt_tokens is None:
                raise CannotCheck(_NO_USAGE)
            return answer.prompt_tokens

        return count

    def generator(self) -> Function:
        if not (self._model.folder and tiny.describe(self._model.folder)):
            raise NotOffered(
                "its logprobs are compared with the reference's only if it serves the folder that "
                "`portproof tiny` writes, and --model names that folder"
            )

        def generate(requests: Sequence[Messages], new_tokens: int) -> list[Any]:
            return [
                ([step.token for step in steps], [step.logprob for step in steps])
                for steps in self._steps(requests, new_tokens)
            ]

        return generate

    def replies(self, requests: Sequence[Messages], new_tokens: int) -> list[Any]:
        answers = self._chat.answers(requests, new_tokens, self._chat.has_logprobs)
        return [answer.steps and list(map(_candidates, answer.steps)) for answer in answers]

    def dtype(self) -> str:
        """Nothing tells whether it runs on a GPU, where float32 is often computed as TF32."""
        named = self._model.engine_args.get("dtype", "float32")
        return "TF32" if named == "float32" else str(named)

    def noise(self) -> float:
        return self._noise

    @functools.cached_property
    def _noise(self) -> float:
        """The first answer is left out, since a fault may let an earlier request bear on it."""
        alone = [self._steps([HELLO], _NOISE_TOKENS)[0] for _ in range(4)][1:]
        found = 0.0
        answers = [*alone, *self._steps([HELLO] * AT_ONCE, _NOISE_TOKENS)]
        for pair in itertools.combinations(answers, 2):
            for one, other in zip(*pair, strict=False):
                found = max(found, abs((one.logprob or 0) - (other.logprob or 0)))
                if one.token != other.token:
                    break
        return found

    def _steps(self, requests: Sequence[Messages], new_tokens: int) -> list[list[Step]]:
        if not self._chat.has_logprobs:
            raise CannotCheck(_NO_LOGPROBS)
        answers = self._chat.answers(requests, new_tokens, logprobs=True)
        if not all(answer.steps for answer in answers):
            raise CannotCheck(_NO_LOGPROBS)
        return [answer.steps or [] for answer in answers]


def _candidates(step: Step) -> list[tuple[str, float]]:
    """The chosen token, and then the other likeliest."""
    found = [step, *(step.top_logprobs or ())]
    return [(one.token, one.logprob) for one in found if one.logprob is not None]
