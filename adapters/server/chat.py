"""One model of a server, asked through chat completions."""

from __future__ import annotations

import base64
import contextlib
import mimetypes
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from portproof.adapters.huggingface import chats
from portproof.adapters.huggingface.chats import Messages, Part
from portproof.adapters.process.protocol.messages import Declined
from portproof.adapters.server.client import Client, NoReply, Reply, Request, served_model
from portproof.adapters.signals import CannotCheck, Fault

HELLO: Messages = [{"role": "user", "content": [{"type": "text", "text": "say what a dog is"}]}]
#: As many as every server allows.
_ALTERNATIVES = 5
#: A request that hangs may hold a slot of the server for ever, so few are risked.
_MOST_HANGS = 2
#: How servers word the limits that their operators set: on a prompt, and on its items.
_TOO_LONG = re.compile(r"context|maximum.* length|too (long|large)|exceed|longer than", re.I)
_NOT_TAKEN = re.compile(r"at most|limit|only|support|too many|more than|disabled|not allowed", re.I)


class Refusal(Exception):
    """A status of 4xx."""


class Candidate(msgspec.Struct):
    token: str
    logprob: float | None = None


class Step(Candidate):
    top_logprobs: list[Candidate] | None = None


class _Logprobs(msgspec.Struct):
    content: list[Step] | None = None


class _Choice(msgspec.Struct):
    logprobs: _Logprobs | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None


class _Completion(msgspec.Struct):
    choices: list[_Choice]
    usage: _Usage | None = None


class Answer(NamedTuple):
    #: None where the server does not give them.
    prompt_tokens: int | None
    steps: list[Step] | None


class Chat:
    """Making one finds the model and has it answer some text, or raises `CannotCheck`."""

    def __init__(self, client: Client, named: str | None, likely: Sequence[str]) -> None:
        self.client, self._hangs = client, 0
        listed = served_model(client, named, likely)
        self.model: str = listed["id"]
        #: The kind of item that the model is for, which no setting excuses it from taking.
        self.main = "image"
        reply = client.send(self._request(HELLO, 2, logprobs=True))
        is_offered = not reply.error
        if reply.error:  # It may be the logprobs that it refuses.
            reply = client.send(self._request(HELLO, 2, logprobs=False))
        if reply.error:
            what = "does not know the model" if reply.status == 404 else "cannot answer text from"
            raise CannotCheck(f"the server {what} {client.hidden(self.model)} ({reply.error})")
        self.first = self._answer(reply)
        self.has_logprobs = is_offered and self.first.steps is not None
        self.software, self.version = self._software(listed, reply)

    def answers(
        self, requests: Sequence[Messages], new_tokens: int, logprobs: bool
    ) -> list[Answer]:
        """Served together. A 4xx is a refusal, while a 5xx or a hang is a fault on any input."""
        try:
            sent = [self._request(messages, new_tokens, logprobs) for messages in requests]
            replies = self.client.together(sent)
        except NoReply as silence:
            raise self._hung(silence) from None
        for messages, reply in zip(requests, replies, strict=True):
            if reply.status >= 500:
                raise Fault(f"the server fails with {reply.error}")
            if reply.status in (404, 405):
                raise CannotCheck(f"the server no longer has the model ({reply.error})")
            if reply.error:
                raise (Declined if self._is_limit(messages, reply) else Refusal)(reply.error)
        return list(map(self._answer, replies))

    def _is_limit(self, messages: Messages, reply: Reply) -> bool:
        kinds = [part["type"] for part in chats.parts(messages)]
        if reply.status == 413 or _TOO_LONG.search(reply.error):
            return True
        return kinds not in ([], [self.main]) and bool(_NOT_TAKEN.search(reply.error))

    def _hung(self, silence: NoReply) -> Exception:
        """The request is to blame only if the server goes on answering others."""
        try:
            self.client.send(self._request(HELLO, 1, logprobs=False))
        except NoReply:
            self.client.halt(f"not tried, since {silence}, and then none to plain text")
            return CannotCheck(f"{silence}, and then none to plain text")
        self._hangs += 1
        if self._hangs >= _MOST_HANGS:
            self.client.halt(f"not tried, since {self._hangs} requests have hung")
        return Fault(f"the request hangs: {silence}, though it answers others")

    def _request(self, messages: Messages, new_tokens: int, logprobs: bool) -> Request:
        body = {
            "model": self.model,
            "messages": chats.with_parts(messages, _encoded),
            "max_tokens": new_tokens,
            "temperature": 0,
            "stream": False,
            **({"logprobs": True, "top_logprobs": _ALTERNATIVES} if logprobs else {}),
        }
        return Request("chat/completions", {"json": body})

    def _answer(self, reply: Reply) -> Answer:
        try:
            found = msgspec.convert(reply.json, _Completion)
            (choice,) = found.choices
        except (msgspec.ValidationError, ValueError) as error:
            cause = self.client.hidden(error)
            raise CannotCheck(f"the server's reply is not one chat completion: {cause}") from None
        steps = choice.logprobs.content if choice.logprobs else None
        is_whole = steps and all(step.logprob is not None for step in steps)
        count = found.usage.prompt_tokens if found.usage else None
        return Answer(count or None, steps if is_whole else None)  # Some fill their usage with 0.

    def _software(self, listed: dict[str, Any], reply: Reply) -> tuple[str, str]:
        """Its name and version, as far as it tells them."""
        name = str(listed.get("owned_by"))
        if name == "llamacpp":
            return "llama.cpp", self.client.hidden(reply.json.get("system_fingerprint", "?"), 40)
        if name == "vllm":
            with contextlib.suppress(CannotCheck, KeyError):
                version = self.client.aside(Request("../version")).json["version"]
                return name, self.client.hidden(version, 40)
        return "server", "of unknown make"


def _encoded(part: Part) -> Part:
    kind, path = part["type"], Path(part["path"])
    data = base64.b64encode(path.read_bytes()).decode()
    if kind == "audio":
        return {"type": "input_audio", "input_audio": {"data": data, "format": path.suffix[1:]}}
    url = f"data:{mimetypes.guess_type(path.name)[0]};base64,{data}"
    return {"type": f"{kind}_url", f"{kind}_url": {"url": url}}
