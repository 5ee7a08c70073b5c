"""Launches in Triton's interpreter: labelled, checked, and told from its own limits."""

from __future__ import annotations

import random
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import triton
from triton.runtime import autotuner, interpreter

from portproof.adapters.process.worker.triton import arithmetic, bounds
from portproof.adapters.process.worker.triton.wrapping import wrap
from portproof.adapters.signals import CannotCheck, Fault, in_the_way, ran_on

_TRITON = str(Path(triton.__file__).parent)
_LIBRARIES = (_TRITON, str(Path(__file__).parent), str(Path(np.__file__).parent))


def install() -> None:
    bounds.install()
    arithmetic.install()
    wrap(interpreter.GridExecutor, "__call__", _launch)
    wrap(autotuner.Autotuner, "_bench", _bench)


def _launch(launch: Any, executor: Any, /, *args: Any, **kwargs: Any) -> Any:
    ran_on("emulated")
    try:
        with bounds.within():
            return launch(executor, *args, **kwargs)
    except Exception as error:
        *_, cause = errors = list(_causes(error))
        frames = [frame for one in errors for frame in traceback.extract_tb(one.__traceback__)]
        own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
        lines = ", from ".join(f"{Path(f.filename).name}:{f.lineno}" for f in reversed(own))
        kernel, where = executor.fn.__name__, f" ({lines})" * bool(lines)
        if isinstance(cause, Fault):
            raise Fault(f"{kernel}: {cause}{where}") from None
        if _is_the_interpreters(cause, frames[-1], in_kernel=bool(own)):
            raise in_the_way(
                CannotCheck(
                    f"the interpreter of Triton {triton.__version__} cannot run {kernel}{where}: "
                    f"{cause}. Check it on a GPU"
                )
            ) from error
        raise


def _causes(error: BaseException) -> Iterator[BaseException]:
    """The interpreter wraps an exception once for each function that it leaves."""
    yield error
    if isinstance(error, interpreter.InterpreterError) and error.__cause__:
        yield from _causes(error.__cause__)


def _is_the_interpreters(
    error: BaseException, frame: traceback.FrameSummary, in_kernel: bool
) -> bool:
    """What the kernel asserts, or the language refuses, would be raised on a GPU too."""
    if isinstance(error, NotImplementedError) or "Interpreter" in str(error):
        return True
    in_language = frame.filename.startswith(_TRITON) and frame.filename != interpreter.__file__
    in_library = frame.filename.startswith(_LIBRARIES) and not in_language
    return in_kernel and in_library and not isinstance(error, AssertionError)


def _bench(bench: Any, tuner: Any, /, *args: Any, config: Any, **kwargs: Any) -> Any:
    """Run a configuration once. Any may win on a GPU, so here the winner changes with the key."""
    key = [
        value for name in tuner.keys if type(value := {**tuner.nargs, **kwargs}.get(name)) is int
    ]
    time = random.Random(f"{config}{key}").random()

    def once(call: Any, quantiles: Any) -> list[float]:
        call()
        return [time] * len(quantiles)

    tuner.do_bench = once
    return bench(tuner, *args, config=config, **kwargs)
