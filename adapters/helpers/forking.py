"""Engines in processes of their own, forked from one that has imported their stack and no more.

So an engine starts in a few seconds, and shares no state with another or with the worker's
entries. What stands in for kernels is active only there.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import hashlib
import importlib
import multiprocessing
import os
import shutil
import tempfile
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from multiprocessing import forkserver
from pathlib import Path
from typing import Any
from unittest import mock

import portproof
from portproof.adapters.backend import resolve
from portproof.adapters.huggingface.building import Unbuilt
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.signals import CannotCheck, Fault, NotOffered

#: The variables of any stack's engine where there is no GPU.
ON_CPU = {"TRITON_INTERPRET": "1", "TORCHDYNAMO_DISABLE": "1", "CUDA_VISIBLE_DEVICES": ""}
_SIGNALS = {kind.__name__: kind for kind in (Fault, NotOffered, CannotCheck)}
_SECONDS_TO_END = 5


@dataclass(frozen=True)
class Stack:
    name: str
    #: It has the modules `preload`, and `serving` with a class `Engine`.
    package: str
    #: The variables of an engine's process, given the device.
    environment: Callable[[str], Mapping[str, str]]


def module_path(files: Mapping[str, str]) -> str:
    """A `PYTHONPATH` that adds Portproof and these files, and nothing else of its environment."""
    package = Path(next(iter(portproof.__path__))).absolute()
    name = hashlib.sha256(ascii((package, dict(files))).encode()).hexdigest()[:12]
    folder = cache_dir() / "engines" / name
    if not folder.is_dir():
        folder.parent.mkdir(parents=True, exist_ok=True)
        draft = Path(tempfile.mkdtemp(dir=folder.parent))
        (draft / "portproof").symlink_to(package)
        for path, text in files.items():
            (draft / path).parent.mkdir(exist_ok=True)
            (draft / path).write_text(text)
        try:
            draft.rename(folder)
        except OSError:  # Another process was first.
            shutil.rmtree(draft)
    return os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))


def preload(modules: Iterable[str]) -> None:
    """Import these in the process that engines are forked from."""
    gc.disable()
    for module in modules:
        # An engine that needs a module which fails here imports it again, and reports why.
        with contextlib.suppress(Exception):
            importlib.import_module(module)
    gc.freeze()
    gc.enable()


@functools.cache
def get_ready(stack: Stack, device: str) -> None:
    """Start importing the stack, and do not wait for it."""
    forkserver.set_forkserver_preload([f"{stack.package}.preload"])
    # The worker's current folder must not lead the module path there, as it does not here.
    with mock.patch.dict(os.environ, {**stack.environment(device), "PYTHONSAFEPATH": "1"}):
        forkserver.ensure_running()


class Forked:
    """A `serving.Engine` in another process. After any exception it is closed."""

    def __init__(
        self, stack: Stack, folder: str, device: str, arguments: Mapping[str, Any]
    ) -> None:
        get_ready(stack, device)
        context = multiprocessing.get_context("forkserver")
        self._pipe, theirs = context.Pipe()
        given = (theirs, stack.package, folder, dict(arguments))
        self._process = context.Process(target=_serve, args=given, daemon=True)
        self._process.start()
        theirs.close()
        try:
            self.about: dict[str, Any] = self._reply()
        except (NotOffered, CannotCheck):
            raise
        except Exception as error:
            why = " ".join(f"{type(error).__name__}: {error}".split())[:500]
            raise CannotCheck(f"{stack.name}'s engine did not start: {why}") from error

    @property
    def closed(self) -> bool:
        return self._pipe.closed

    def ask(self, method: str, *arguments: Any) -> Any:
        self._pipe.send((method, arguments))
        return self._reply()

    def close(self) -> None:
        """An engine whose pipe closes cleans up and ends, unless it is busy."""
        self._pipe.close()
        self._process.join(_SECONDS_TO_END)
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


def _serve(pipe: Any, package: str, folder: str, arguments: Mapping[str, Any]) -> None:
    multiprocessing.current_process().daemon = False  # An engine may start processes of its own.
    tempfile.tempdir = scratch = tempfile.mkdtemp()
    try:
        engine = resolve(f"{package}.serving:Engine")(folder, arguments)
        pipe.send((None, engine.about()))
        while True:
            method, given = pipe.recv()
            pipe.send((None, getattr(engine, method)(*given)))
    except Exception as error:
        if not isinstance(error, EOFError):
            pipe.send((_name(error), (str(error), traceback.format_exc())))
    finally:
        for child in multiprocessing.active_children():
            child.kill()
        shutil.rmtree(scratch, ignore_errors=True)
        os._exit(0)  # Its threads would be waited for.


def _name(error: Exception) -> str:
    """A package that the environment lacks, such as PyAV, is no fault of the stack's."""
    if isinstance(error, Unbuilt):
        return NotOffered.__name__
    return CannotCheck.__name__ if isinstance(error, ImportError) else type(error).__name__
