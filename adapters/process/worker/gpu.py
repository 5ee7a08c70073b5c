"""The two ways of calling that only a GPU has."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from portproof.adapters.signals import Fault

#: About 10 ms, by when a kernel on any other stream has long read its inputs.
_DELAY_CYCLES = 20_000_000


def lasting_error() -> str | None:
    """The CUDA error that has left this process unable to use the GPU, if there is one."""
    import torch

    try:
        torch.cuda.synchronize()
    except Exception as error:
        return str(error).partition("\n")[0] or type(error).__name__
    return None


def on_side_stream(fill: Callable[[], Any], call: Callable[[], Any]) -> Any:
    """Queue a delay, the filling of the inputs and the call, all on a new stream."""
    import torch

    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        torch.cuda._sleep(_DELAY_CYCLES)
        fill()
        return call()


def captured(call: Callable[[], Any]) -> Callable[[], Any]:
    """A callable that replays the call from a CUDA graph, and returns its result's buffers."""
    import torch

    on_side_stream(lambda: None, call)
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    try:
        with torch.cuda.graph(graph):
            raw = call()
    except Exception as error:
        # torch leaves its stream, allocator and generator as they were in mid-capture.
        raise Fault(f"the call cannot be captured: {error}", fatal=True) from error

    def replay() -> Any:
        graph.replay()
        return raw

    return replay
