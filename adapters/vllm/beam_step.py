"""One step of `LLM.beam_search`, with the case's log-probs in place of an engine."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies, one_by_one
from portproof.adapters.vllm import BACKEND

_FOLDER = "vllm.entrypoints.generate.beam_search"
_STEP = f"{_FOLDER}.offline:BeamSearchOfflineMixin._beam_search_step"
_BUILDS = "the adapter makes the beams of one request at a time, and the engine's log-probs"
_PROMPT = {"type": "token", "prompt_token_ids": [-1]}


def _engine(log_probs: Any) -> StandIn:
    """Gives each beam's best 2W tokens, which is what beam search asks of the engine."""
    outputs = []
    for row in log_probs:
        best = np.argsort(-row, kind="stable")[: 2 * len(log_probs)].tolist()
        top = {token: StandIn(logprob=float(row[token])) for token in best}
        outputs.append(StandIn(outputs=[StandIn(logprobs=[top], finish_reason="length")]))
    return StandIn(
        model_config=StandIn(max_model_len=2**20),
        _params_to_seq=lambda params, count: [params] * count,
        _render_and_run_requests=lambda **_: outputs,
    )


@BACKEND.entry(
    "beam_step", "offline", _STEP, supplies=copies(_BUILDS) | one_by_one(_BUILDS), timed=False
)
def _beam_step(step: Any, device: str) -> Function:
    utils = resolve(f"{_FOLDER}.utils")
    make_key = utils.create_sort_beams_key_function
    takes_end_id = "eos_token_id" in inspect.signature(make_key).parameters
    takes_a_set = "eos_token_ids" in inspect.signature(step).parameters

    def one_request(log_probs: Any, cum_log_probs: Any, end_id: int) -> Any:
        instance = utils.BeamSearchInstance(_PROMPT)
        # Each beam's second token is its number, by which its children name it.
        instance.beams = [
            utils.BeamSearchSequence(_PROMPT, [-1, beam], [{}], cum_logprob=score)
            for beam, score in enumerate(cum_log_probs.tolist())
        ]
        step(
            _engine(log_probs),
            instances_batch=[instance],
            base_sampling_params=StandIn(logprob_token_ids=None),
            ignore_eos=False,
            beam_width=len(log_probs),
            sort_beams_key=make_key(*[end_id] * takes_end_id, length_penalty=1.0),
            structured_output_backend=None,
            structured_output_key=None,
            structured_output_bitmask=None,
            **({"eos_token_ids": {end_id}} if takes_a_set else {"eos_token_id": end_id}),
        )
        finished = np.full(len(log_probs), -np.inf, np.float32)
        for beam in instance.completed:
            finished[beam.tokens[1]] = beam.cum_logprob
        ids, parents = ([beam.tokens[at] for beam in instance.beams] for at in (2, 1))
        return ids, parents, np.array([b.cum_logprob for b in instance.beams], np.float32), finished

    def beam_step(log_probs: Any, cum_log_probs: Any, end_ids: Any) -> Any:
        requests = zip(log_probs, cum_log_probs, end_ids.tolist(), strict=True)
        found = [one_request(*request) for request in requests]
        return [np.array(part) for part in zip(*found, strict=True)]

    return beam_step
