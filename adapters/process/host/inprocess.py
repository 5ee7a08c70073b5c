"""A session with no worker, so that a debugger can reach the backend."""

from __future__ import annotations

import dataclasses
import functools
import io
import pdb
import sys
from typing import Any, cast

from portproof.adapters.backend import Function, Prepared
from portproof.adapters.process.host.process import Process
from portproof.adapters.process.host.session import Session
from portproof.adapters.process.host.target import BadTarget
from portproof.adapters.process.protocol import wire
from portproof.adapters.process.protocol.messages import Key, Loaded
from portproof.adapters.process.worker.server import Server


class Here:
    """Stands in for the process. Messages are still encoded, so the backend gets copies."""

    complaint = None

    def __init__(self) -> None:
        self.server = Server(memoryview(bytearray(16)).cast("q"))
        self.server.uncaught = (KeyboardInterrupt,)

    def request(self, command: str, payload: dict[str, Any], *limits: float | None) -> Any:
        return _read(self.server.answer(command, _read(wire.encode(payload))))

    def post(self, command: str) -> None:
        """Nothing can be done meanwhile."""

    def kill(self) -> None:
        """There is nothing to kill."""

    def stop(self, patience: float) -> None:
        """Nor is there a wrapper to wait for."""


class InProcess(Session):
    """There is no timeout, and a crash takes Portproof with it."""

    watches_memory = False

    def _interpreter(self) -> tuple[str, str]:
        if self.target.python not in (None, sys.executable):
            raise BadTarget(f"to run in process, install Portproof for {self.target.python}")
        return sys.executable, "current"

    def _spawn(self, python: str) -> Process:
        self._here = Here()
        return cast(Process, self._here)


class Debugged(InProcess):
    """Stops in pdb at the first line of each call."""

    def load(self, key: Key) -> Loaded:
        first = key not in self._loaded
        loaded = super().load(key)
        if first:
            binding = self._here.server.binding(key)
            if isinstance(function := binding.function, Prepared):
                binding.function = dataclasses.replace(
                    function, prepare=lambda **weights: _stopping(function.prepare(**weights))
                )
            else:
                binding.function = _stopping(function)
        return loaded


def _stopping(function: Function) -> Function:
    return functools.partial(pdb.runcall, function)


def _read(pieces: list[memoryview]) -> Any:
    stream = io.BytesIO(b"".join(pieces))

    def fill(buffer: memoryview) -> None:
        stream.readinto(buffer)

    return wire.decode(fill)
