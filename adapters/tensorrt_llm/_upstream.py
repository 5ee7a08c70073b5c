"""Handling upstream's functions and classes, whose shape changes from release to release."""

from __future__ import annotations

import inspect
from typing import Any

from portproof.adapters.backend import Function
from portproof.adapters.helpers.stand_in import Lacking
from portproof.adapters.signals import Missing

#: What an entry supplies when it loops over the requests on the host.
ONE_REQUEST_AT_A_TIME = {
    "ignores-batch-neighbours": "the adapter passes one request at a time",
    "works-on-a-side-stream": "the adapter waits for the GPU, to read the requests",
    "replays-in-a-graph": "the adapter waits for the GPU, to read the requests",
}


def require_arguments(function: Function, count: int) -> None:
    """A function of the right name that takes other arguments is not the one that is wanted."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        raise Missing(f"{function.__name__} does not take {count} arguments") from None


def unbuilt(model: type) -> Any:
    """An instance with no layers or weights. Reading one is an `error`, never a `fail`."""

    def lacks(self: Any, name: str) -> Any:
        raise Lacking(f"this release reads {model.__name__}.{name}, which needs a built model")

    return object.__new__(type(model.__name__, (model,), {"__getattr__": lacks}))
