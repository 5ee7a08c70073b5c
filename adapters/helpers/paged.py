"""Running upstream's attention plans, for the `passes` facet of `image_attention_mask`.

A paged KV cache shows which keys a layer sees. The value in each of its slots is 1 at that slot's
own number, and 0 elsewhere. With queries and keys of 0, a query's output is therefore positive at
just the slots that it attends to.
"""

from __future__ import annotations

import contextlib
import gc
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, islice
from typing import Any
from unittest import mock

from portproof.adapters.backend import Function
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.signals import CannotCheck, Fault, Missing

#: Tokens in a page, as vLLM has by default.
PAGE = 16


def cache_slots(passes: Sequence[Sequence[Any]]) -> int:
    """The size of a cache for these passes: a power of 2, with page 0 and one more to spare."""
    most = max(sum(-(-len(row) // PAGE) for row in rows) for rows in passes)
    return PAGE << (most + 1).bit_length()


def fitted(passes: Function, device: str) -> Function:
    """`passes`, for a release that the adapter was not written for, if one prompt gets through.

    Otherwise the fault may be the stand-ins', so the verdict is `error`, and not `fail`. It is
    `unsupported` only for an exception in a release that the entry declares as `absent`.
    """
    import torch

    unfit = "the adapter's stand-ins do not fit this release's plan code"
    try:
        (mask,), _ = passes([[torch.ones(2, dtype=torch.bool, device=device)]], [[0]], 2)
    except Exception as error:
        raise Missing(f"{unfit}: {error!r}") from error
    if not mask.all():
        raise CannotCheck(f"an image's mask did not reach the kernel, or {unfit}")
    return passes


@contextlib.contextmanager
def cuda_meaning(device: str) -> Iterator[None]:
    """Plan code names "cuda", and pins memory, wherever it makes a tensor. With no GPU it gets
    the CPU's plain memory."""
    import torch

    class OnTheCpu(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(self, call: Any, _: Any, args: Any = (), kwargs: Any = None) -> Any:
            if call in (torch.Tensor.cuda, torch.Tensor.pin_memory):
                return args[0]
            if call is torch.Tensor.to:
                args = ["cpu" if isinstance(each, str) else each for each in args]
            given = {k: v for k, v in (kwargs or {}).items() if k not in ("device", "pin_memory")}
            return call(*args, **given)

    if device != "cpu":
        yield
        return
    stream = StandIn(synchronize=lambda: None)
    with OnTheCpu(), mock.patch.object(torch.cuda, "current_stream", lambda: stream):
        yield


def one_hot_values(slots: int, device: str) -> Any:
    """The cache's values, as `[pages, PAGE, slots]`."""
    import torch

    return torch.eye(slots, dtype=torch.float16, device=device).view(-1, PAGE, slots)


@dataclass(frozen=True)
class Pass:
    """One forward pass. Each field has an item for each request."""

    is_image: Sequence[Any]
    cached: Sequence[int]
    pages: list[list[int]]

    @property
    def lengths(self) -> list[int]:
        return [len(row) for row in self.is_image]

    @property
    def queries(self) -> list[int]:
        return [length - cached for length, cached in zip(self.lengths, self.cached, strict=True)]

    @property
    def query_starts(self) -> list[int]:
        return list(accumulate(self.queries, initial=0))

    @property
    def slots(self) -> list[int]:
        """Where each key is, with the requests end to end."""
        rows = zip(self.pages, self.lengths, strict=True)
        return [pages[n // PAGE] * PAGE + n % PAGE for pages, length in rows for n in range(length)]


class Masks:
    """The masks that a kernel was given, for as long as upstream keeps them alive."""

    def __init__(self) -> None:
        self.alive: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()

    def note(self, mask: Any) -> None:
        self.alive[id(mask)] = mask


def run_passes(
    forward: Callable[[Pass], Iterable[Any]],
    masks: Masks,
    passes: Sequence[Sequence[Any]],
    cached: Sequence[Sequence[int]],
) -> tuple[list[Any], list[int]]:
    """The `passes` facet's result. `forward` gives each layer's output, as `[queries, slots]`."""
    import torch

    seen, kept = [], []
    free = list(range(1, cache_slots(passes) // PAGE))
    gc.freeze()  # The collections below then pass over all that was imported.
    try:
        for number, (rows, done) in enumerate(zip(passes, cached, strict=True)):
            free.append(free.pop(0))  # Each pass has other pages than the one before.
            supply = iter(free)
            step = Pass(rows, done, [list(islice(supply, -(-len(row) // PAGE))) for row in rows])
            by_slot = torch.stack(list(forward(step))) > 0
            seen.append(by_slot[..., step.slots])
            if by_slot.sum() != seen[-1].sum():
                raise Fault(f"pass {number} attends to a slot of the cache that holds no token")
            gc.collect()
            kept.append(len(masks.alive))
    finally:
        gc.unfreeze()
    return seen, kept
