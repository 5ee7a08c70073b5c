"""What several entries share in calling upstream's functions."""

from __future__ import annotations

import inspect

from portproof.adapters.backend import Function
from portproof.adapters.helpers.supplies import blocks_graphs, one_by_one
from portproof.adapters.signals import Missing

#: What an entry supplies when it loops over the requests on the host.
ONE_REQUEST_AT_A_TIME = {
    **one_by_one("the adapter passes one request at a time"),
    **blocks_graphs("the adapter waits for the GPU, to read the requests"),
}


def require_arguments(function: Function, count: int) -> None:
    """A function of the right name that takes other arguments is not the one that is wanted."""
    try:
        inspect.signature(function).bind(*range(count))
    except TypeError:
        raise Missing(f"{function.__name__} does not take {count} arguments") from None
