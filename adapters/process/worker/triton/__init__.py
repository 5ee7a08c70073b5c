"""Triton in a worker: interpreted and checked where there is no GPU. Nothing here imports it."""

from __future__ import annotations

import contextlib
import functools
import importlib
import importlib.abc
import importlib.util
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from portproof.adapters.process.protocol.devices import choose_device
from portproof.adapters.signals import CannotCheck, in_the_way

_INTERPRETER = "triton.runtime.interpreter"


def await_import(device: str) -> None:
    """Have Triton set up for this device, if a backend comes to import it."""
    sys.meta_path[:] = [finder for finder in sys.meta_path if not isinstance(finder, _Finder)]
    if "triton" in sys.modules:
        _set_up()
    sys.meta_path.insert(0, _Finder(device))


class _Finder(importlib.abc.MetaPathFinder):
    """Triton chooses between compiling and interpreting as it is imported, and at each kernel."""

    def __init__(self, device: str) -> None:
        self._device, self._is_busy = device, False

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in ("triton", _INTERPRETER) or self._is_busy:
            return None
        with self._busy():
            spec = importlib.util.find_spec(name)
        if spec and spec.origin and spec.loader:
            execute = functools.partial(self._execute, spec.loader.exec_module)
            spec.loader.exec_module = execute  # type: ignore[method-assign]
        return spec

    def _execute(self, execute: Any, module: ModuleType) -> None:
        if module.__name__ == "triton" and choose_device(self._device, True)[0] != "cuda":
            os.environ.setdefault("TRITON_INTERPRET", "1")
        with self._busy():
            execute(module)
            _set_up()

    @contextlib.contextmanager
    def _busy(self) -> Iterator[None]:
        self._is_busy = True
        try:
            yield
        finally:
            self._is_busy = False


def _set_up() -> None:
    _watch_builds()
    if os.environ.get("TRITON_INTERPRET", "").lower() in ("1", "true", "on", "y", "yes"):
        _watch_interpreter()


@functools.cache
def _watch_builds() -> None:
    # Older releases call it from their driver's module.
    for name in ("triton.runtime.build", "triton.backends.nvidia.driver"):
        if build := getattr(sys.modules.get(name), "_build", None):
            vars(sys.modules[name])["_build"] = functools.partial(_build_launcher, build)


@functools.cache
def _watch_interpreter() -> None:
    try:
        importlib.import_module(f"{__name__}.interpreter").install()
    except (AttributeError, ImportError) as error:  # Only a backend that launches need care.
        for launcher in ("GridExecutor", "InterpretedFunction"):
            if found := getattr(sys.modules.get(_INTERPRETER), launcher, None):
                found.__call__ = found.run = functools.partial(_refuse_launch, error)


def _refuse_launch(error: Exception, *args: Any, **kwargs: Any) -> None:
    version = sys.modules["triton"].__version__
    raise in_the_way(CannotCheck(f"Portproof cannot watch Triton {version}'s interpreter: {error}"))


def _build_launcher(build: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        return build(*args, **kwargs)
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        words = (
            "Triton could not build its launcher, which takes a C compiler and Python's headers. "
            f"Install them (`apt install gcc python3-dev`), or name a compiler in CC.\n{error}"
        )
        raise in_the_way(CannotCheck(words)) from error
