"""Stand-ins in torch for the three kernels that read a whole vocabulary for each greedy token.

Interpreted, they take seconds a token at a real vocabulary's size.
"""

from __future__ import annotations

import functools
from typing import Any


def install(sampler: Any, logprob: Any) -> None:
    sampler.gumbel_sample = functools.partial(sample, sampler.gumbel_sample)
    logprob.compute_token_logprobs = token_logprobs
    logprob._ranks_kernel = Ranks()


def sample(
    kernel: Any, logits: Any, requests: Any, temperature: Any, *args: Any, **more: Any
) -> Any:
    """A draw at any temperature but 0 is left to the real kernel."""
    extras = any(more.get(name) is not None for name in ("bias", "logits_cache"))
    if extras or temperature[requests.long()].any():
        return kernel(logits, requests, temperature, *args, **more)
    return logits.argmax(-1)


def token_logprobs(logits: Any, ids: Any) -> Any:
    return logits.float().log_softmax(-1).gather(1, ids.long())


class Ranks:
    """It is launched as `kernel[grid](...)`."""

    def __getitem__(self, grid: Any) -> Any:
        return self._launch

    def _launch(
        self, out: Any, logits: Any, stride: int, ids: Any, *sizes: Any, **more: Any
    ) -> None:
        out.copy_((logits >= logits.gather(1, ids.long().reshape(-1, 1))).sum(-1))
