"""A session with a running server. Its client runs in this process, and keeps its own time."""

from __future__ import annotations

import dataclasses
import os
import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, cast

from portproof.adapters.backend import bundled_names
from portproof.adapters.process.host.inprocess import Here
from portproof.adapters.process.host.process import Process
from portproof.adapters.process.host.session import Outcome, Session, WorkerOptions
from portproof.adapters.process.host.target import Target
from portproof.adapters.process.protocol.messages import (
    Answer,
    Declined,
    Description,
    Key,
    Offer,
    Trouble,
)
from portproof.adapters.process.worker.binding import Hooks

if TYPE_CHECKING:
    from portproof.adapters.server.chat import Chat

#: The most requests in a run, retries included.
MOST_REQUESTS = {"quick": 400, "full": 1000}
#: The share of its cases that a server's own limits must leave it to answer.
_FLOOR = 0.5


class Remote(Session):
    """`models` are those of `--model`, and `named` is the server's name for the one to ask."""

    def __init__(
        self,
        target: Target,
        options: WorkerOptions,
        models: Sequence[str],
        named: str | None,
        profile: str,
    ) -> None:
        super().__init__(target, options)
        self._likely = [*models, *map(os.path.abspath, models)]
        self._named, self._most = named, MOST_REQUESTS[profile]
        self._chat: Chat | None = None

    def start(self) -> Description:
        if self._process and self._description:
            return self._description
        from portproof.adapters.server import entries

        chat = self._chat = self._chat or self._connect()
        here = Here()
        here.server.base = backend = entries.backend(chat)
        offers = []
        for entry in backend.entries:
            here.server.add(entry, Hooks())
            key = Key(entry.op, entry.name, entry.facet)
            offers.append(Offer(key, chat.software, None, None, timed=False))
        label = f"serving {chat.client.hidden(chat.model)}"
        self._process = cast(Process, here)
        self._description = Description(
            "upstream",
            # So that a backend's known defects are known of its server too.
            chat.software if chat.software in bundled_names() else None,
            environment="server",
            python=sys.executable,
            device="remote",
            gpu=None,
            packages={chat.software: {"version": chat.version, "label": label}},
            entries=offers,
            notices=[],
            min_coverage=_FLOOR,
            parallel=False,
        )
        return self._description

    def in_turn(self, *arguments: Any, **options: Any) -> list[Outcome]:
        """Nothing tells on what a server runs."""
        found = super().in_turn(*arguments, **options)
        return [dataclasses.replace(o, place=None) if isinstance(o, Answer) else o for o in found]  # type: ignore[arg-type]

    def _ending(self, message: Mapping[str, Any]) -> Declined | Trouble:
        """A traceback would show only Portproof's client."""
        return super()._ending({**message, "detail": None})

    def code_digest(self) -> str:
        return ""

    def _connect(self) -> Chat:
        from portproof.adapters.server.chat import Chat
        from portproof.adapters.server.client import AT_ONCE, Client

        address, options = self.target.name, self.options
        client = Client(address, options.timeout, self._most, options.progress)
        words = f"at most {self._most:,} small requests to {address}, up to {AT_ONCE} at a time"
        print(f"Portproof will send {words}.", file=sys.stderr, flush=True)
        return Chat(client, self._named, self._likely)
