"""Engines in processes of their own, forked from one that has imported vLLM and done nothing else.

So an engine starts in a second or two, and shares no state with another or with the worker's
entries. The platform plugin is active only there.
"""

from __future__ import annotations

import functools
import multiprocessing
import os
import traceback
from collections.abc import Mapping
from multiprocessing import forkserver
from typing import Any
from unittest import mock

from portproof.adapters.backend import resolve
from portproof.adapters.huggingface.building import Unbuilt
from portproof.adapters.signals import CannotCheck, Fault, NotOffered
from portproof.adapters.vllm.engine import environment

_OWN = {"VLLM_ENABLE_V1_MULTIPROCESSING": "0", "VLLM_LOGGING_LEVEL": "WARNING"}
_SIGNALS = {kind.__name__: kind for kind in (Fault, NotOffered, CannotCheck)}


@functools.cache
def get_ready(device: str) -> None:
    """Start importing vLLM, and do not wait for it."""
    forkserver.set_forkserver_preload([f"{__package__}.preload"])
    # The worker's current folder must not lead the module path there, as it does not here.
    variables = {**_OWN, **environment(device), "PYTHONSAFEPATH": "1"}
    with mock.patch.dict(os.environ, variables):
        forkserver.ensure_running()


class Forked:
    """A `serving.Engine` in another process. After any exception it is closed."""

    def __init__(self, folder: str, device: str, arguments: Mapping[str, Any]) -> None:
        get_ready(device)
        context = multiprocessing.get_context("forkserver")
        self._pipe, theirs = context.Pipe()
        given = (theirs, folder, dict(arguments))
        self._process = context.Process(target=_serve, args=given, daemon=True)
        self._process.start()
        theirs.close()
        try:
            self.about: dict[str, Any] = self._reply()
        except (NotOffered, CannotCheck):
            raise
        except Exception as error:
            why = " ".join(f"{type(error).__name__}: {error}".split())[:500]
            raise CannotCheck(f"vLLM's engine did not start: {why}") from error

    @property
    def closed(self) -> bool:
        return self._pipe.closed

    def ask(self, method: str, *arguments: Any) -> Any:
        self._pipe.send((method, arguments))
        return self._reply()

    def close(self) -> None:
        self._pipe.close()
        self._process.kill()
        self._process.join()

    def _reply(self) -> Any:
        try:
            raised, value = self._pipe.recv()
        except (EOFError, OSError):
            self.close()
            raise Fault(f"the engine's process ended with code {self._process.exitcode}") from None
        if raised is None:
            return value
        self.close()
        message, trace = value
        kind = _SIGNALS.get(raised) or type(raised, (Exception,), {})
        raise kind(message) from Exception(f"in the engine's process:\n{trace}")


def _serve(pipe: Any, folder: str, arguments: Mapping[str, Any]) -> None:
    multiprocessing.current_process().daemon = False  # An engine may start processes of its own.
    try:
        engine = resolve(f"{__package__}.serving:Engine")(folder, arguments)
        pipe.send((None, engine.about()))
        while True:
            method, given = pipe.recv()
            pipe.send((None, getattr(engine, method)(*given)))
    except Exception as error:
        if not isinstance(error, EOFError):
            pipe.send((_name(error), (str(error), traceback.format_exc())))


def _name(error: Exception) -> str:
    """A package that the environment lacks, such as PyAV, is no fault of vLLM's."""
    if isinstance(error, Unbuilt):
        return NotOffered.__name__
    return CannotCheck.__name__ if isinstance(error, ImportError) else type(error).__name__
