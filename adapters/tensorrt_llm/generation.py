"""A tiny checkpoint's answers, and its beams, from `tensorrt_llm.LLM` on an installed build.

This has never run: it needs a build and a GPU. Its calls are only tested against the signatures
of release 1.0.0.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

from portproof.adapters.backend import MAIN, Function, resolve
from portproof.adapters.huggingface import building
from portproof.adapters.huggingface.chats import Messages
from portproof.adapters.signals import CannotCheck, ran_on
from portproof.adapters.tensorrt_llm import BACKEND, ENGINE, _folders, models, prompts

NOTE = "Portproof's adapter for tensorrt_llm.LLM has itself never run on a GPU"
#: More tokens than any case has in its requests together.
_TOKENS = 16_384
_MOST_REQUESTS = 16
#: The one engine that holds the GPU's memory, by its checkpoint and number of beams.
_running: dict[tuple[str, int], Any] = {}


def settings(model_type: str, width: int) -> dict[str, Any]:
    """The arguments of `LLM`. Beams go through the C++ decoder, which ends them with gatherTree."""
    api = resolve("tensorrt_llm.llmapi:")
    chosen = {
        "dtype": _folders.DTYPE,
        "max_batch_size": _MOST_REQUESTS,
        "max_num_tokens": _TOKENS,
        "max_seq_len": _TOKENS,
        "cuda_graph_config": None,
        # Release 1.0 documents that most multimodal models cannot reuse a cached prefix.
        "kv_cache_config": api.KvCacheConfig(enable_block_reuse=False, max_tokens=4 * _TOKENS),
    }
    if model_type == "gemma3":  # Only this backend takes the mask of its images.
        chosen["attn_backend"] = "FLASHINFER"
    if width > 1:
        decoders = {"enable_trtllm_sampler": True, "sampler_type": "TRTLLMSampler"}
        chosen |= {k: v for k, v in decoders.items() if k in api.TorchLlmArgs.model_fields}
        chosen |= {"max_beam_width": width, "disable_overlap_scheduler": True}
    return chosen


def _engine(width: int) -> Any:
    """One that does not start may be this adapter's doing, so that is an `error`."""
    checkpoint = models.current.checkpoint
    if (checkpoint, width) not in _running:
        while _running:
            _running.popitem()[1].shutdown()
        arguments = settings(prompts.requests().inputs.model_type, width)
        try:
            with _folders.of_checkpoint(checkpoint) as folder:
                _running[checkpoint, width] = resolve("tensorrt_llm:LLM")(folder, **arguments)
        except Exception as error:
            raise CannotCheck(f"its engine did not start: {building.reason(error)}") from error
    return _running[checkpoint, width]


def _outputs(requests: Sequence[Messages], new_tokens: int, width: int) -> list[Any]:
    inputs, options = zip(*map(prompts.requests().by_the_api, requests), strict=True)
    sampling = functools.partial(
        resolve("tensorrt_llm:SamplingParams"), max_tokens=new_tokens, ignore_eos=True, logprobs=1
    )
    how = {"use_beam_search": True, "n": width, "best_of": width} if width > 1 else {"top_k": 1}
    each = [sampling(**how, **own) for own in options]
    answers = _engine(width).generate(list(inputs), each, use_tqdm=False)
    ran_on("gpu")
    return [answer.outputs for answer in answers]


def generate(requests: Sequence[Messages], new_tokens: int) -> list[Any]:
    answers = []
    for (output,) in _outputs(requests, new_tokens, 1):
        steps = zip(output.token_ids, output.logprobs, strict=True)
        answers.append((output.token_ids, [step[id].logprob for id, step in steps]))
    return answers


def beams(messages: Messages, new_tokens: int, width: int) -> list[Any]:
    (outputs,) = _outputs([messages], new_tokens, width)
    return [(output.token_ids, output.cumulative_logprob) for output in outputs]


def dtype() -> str:
    return _folders.DTYPE


def _load(function: Function, engine: Any, device: str) -> Function:
    prompts.requests()
    return function


_FACETS: dict[str, Function] = {MAIN: generate, "beams": beams, "dtype": dtype}
for _facet, _function in _FACETS.items():
    BACKEND.entry(
        "generate",
        ENGINE,
        "tensorrt_llm:LLM",
        facet=_facet,
        absent="<1.0",
        arrays="torch",
        unsupported=prompts.not_taken,
        timed=False,
        note=NOTE,
    )(functools.partial(_load, _function))
