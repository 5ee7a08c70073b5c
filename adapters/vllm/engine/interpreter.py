"""Spares Triton's interpreter the work that it repeats at every launch. No result changes."""

from __future__ import annotations

import functools
from typing import Any

from triton.runtime import interpreter

from portproof.adapters.helpers.stand_in import StandIn


def hasten() -> None:
    """It patches `triton.language` for each launch and then undoes that, in case a kernel is
    compiled next. None is here, so the patches can stay."""
    patch, patched = interpreter._patch_lang, set()

    def once(kernel: Any) -> Any:
        if kernel.__module__ not in patched:
            patched.add(kernel.__module__)
            patch(kernel)
        return StandIn(restore=lambda: None)

    interpreter._patch_lang = once
    numpy_type = functools.cache(interpreter._get_np_dtype)
    interpreter._get_np_dtype = lambda kind: numpy_type(_hashable(kind.scalar))


def _hashable(kind: Any) -> Any:
    return interpreter.tl.uint64 if kind.is_ptr() else kind
