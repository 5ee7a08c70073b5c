"""Which of the user's files a call runs, so that the gate can tell two sides from one."""

from __future__ import annotations

import contextlib
import functools
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from portproof.adapters.backend import Prepared
from portproof.adapters.process.worker.user_files import is_users, packages_folder


def of_call(function: Any, run: Callable[[], Any]) -> dict[str, Any]:
    """The user's files that `run` enters, each with its module, and which defines `function`."""
    seen: dict[str, str] = {}

    def note(frame: Any, event: str, called: Any) -> None:
        if event == "call":
            seen[frame.f_code.co_filename] = frame.f_globals.get("__name__", "")
        elif event == "c_call":
            seen[_module_file(called)] = getattr(called, "__module__", None) or ""

    before = sys.getprofile()
    sys.setprofile(note)
    try:
        run()
    finally:
        sys.setprofile(before)
    own = _defined_in(function)
    found = {own: "", **dict.fromkeys(_libraries(), ""), **seen}
    files = {os.path.realpath(file): name for file, name in found.items() if is_users(file)}
    return {
        "environment": sys.prefix,
        "function": os.path.realpath(own) if is_users(own) else None,
        "files": files,
    }


def _defined_in(function: Any) -> str:
    function = function.prepare if isinstance(function, Prepared) else function
    while isinstance(function := inspect.unwrap(function), functools.partial):
        function = function.func
    code = getattr(function, "__code__", None)
    return str(code.co_filename) if code else _module_file(function)


def _module_file(function: Any) -> str:
    module = sys.modules.get(getattr(function, "__module__", None) or "")
    return getattr(module, "__file__", None) or ""


def _libraries() -> list[str]:
    """Libraries loaded from under the working folder. A call through ctypes leaves no trace."""
    here = os.path.join(os.getcwd(), "")
    with contextlib.suppress(OSError):
        maps = [line.split(None, 5) for line in Path("/proc/self/maps").read_text().splitlines()]
        code = {m[5] for m in maps if len(m) == 6 and "x" in m[1] and m[5].startswith(here)}
        return [file for file in code if here != os.sep and not packages_folder(Path(file))]
    return []
