"""A port with every op, and an entry for each other right answer that an op has.

Every entry takes the containers in turn, chatters on stdout and stderr, and refuses with an
exception of its own. Each op's first entry also refuses strided and misaligned inputs.
"""

from __future__ import annotations

import importlib
import itertools
import os
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from mutation.freedoms import beam_steps, beams, drafts, embeddings, prompts, spans, times
from mutation.freedoms.containers import CONTAINERS
from portproof.conformance.discovery import registry
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens as _dropping

_Function = Callable[..., Any]
#: Coprime with the number of containers, so that each comes with chatter at times.
_CHATTER_EVERY = 7


class _Refusal(Exception):
    """Not a ValueError."""


def _free(name: str, function: _Function, dense_only: bool) -> _Function:
    turns = enumerate(itertools.cycle(CONTAINERS.values()))
    op = max((op for op in registry.names() if name.startswith(op)), key=len)
    require_shapes = getattr(registry.op(op).reference, "require_shapes", dict)

    def entry(**case: Any) -> Any:
        turn, contain = next(turns)
        if turn % _CHATTER_EVERY == 0:
            print('{"verdict": "fail"} FAILED', end="")
            print("Traceback (most recent call last):", file=sys.stderr)
            os.write(1, b"\x00\xff\x1b[31m\r\n")
        for array in case.values() if dense_only else ():
            is_array = isinstance(array, np.ndarray) and array.size
            if is_array and (not array.flags.c_contiguous or array.ctypes.data % 16):
                raise _Refusal("arrays must be dense, and aligned to 16 bytes")
        try:
            require_shapes(**case)
            return contain(function(**case))
        except (LookupError, ValueError) as error:
            raise _Refusal from error

    return entry


def _entries() -> dict[str, _Function]:
    functions = spans.FUNCTIONS | embeddings.FUNCTIONS | beams.FUNCTIONS | drafts.FUNCTIONS
    functions |= times.FUNCTIONS | beam_steps.FUNCTIONS | prompts.FUNCTIONS
    functions["qwen3_audio_tokens__pads"] = lambda num_samples: _dropping(num_samples + 159)
    entries = {
        name: _free(name, function, dense_only=False) for name, function in functions.items()
    }
    for op in registry.names():
        first = next((name for name in functions if name.startswith(f"{op}__")), op)
        reference = getattr(importlib.import_module(f"portproof.reference.{op}"), op)
        entries[first] = _free(op, functions.get(first, reference), dense_only=True)
    return entries


globals().update(_entries())
