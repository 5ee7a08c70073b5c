"""What several entries share in calling upstream's functions."""

from __future__ import annotations

import inspect
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import blocks_graphs, one_by_one
from portproof.adapters.signals import Missing, NotOffered
from portproof.adapters.tensorrt_llm._importing import supply

#: What prepares the inputs of a multimodal model that is built as a TensorRT engine.
RUNNER = "tensorrt_llm.runtime.multimodal_model_runner:MultimodalModelRunner"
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


def release() -> str:
    return str(resolve("tensorrt_llm.version:__version__"))


def is_release_1_0() -> bool:
    return release().startswith("1.0.")


def require_release_1_0() -> None:
    """For code whose arguments change with each release, so that a misfit is never blamed on it."""
    if not is_release_1_0():
        raise NotOffered(f"this entry is written for release 1.0, and not for {release()}")


def supply_the_sampler(function: Any) -> None:
    """Two enums of the compiled bindings, and a question to the GPU's driver."""
    supply(
        function,
        LlmRequestState=StandIn(GENERATION_IN_PROGRESS=1, GENERATION_COMPLETE=2),
        FinishReason=StandIn(END_ID=1, STOP_WORDS=2, LENGTH=3),
        prefer_pinned=lambda: False,
    )
