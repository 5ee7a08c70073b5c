"""The reference of `generate`: one forward pass over a prompt and its answer, with no cache."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from portproof.adapters.huggingface import prompting

#: The inputs that have an element for each token, with that of a generated token.
_PER_TOKEN = {"attention_mask": 1, "mm_token_type_ids": 0, "moe_mm_token_type_ids": 0}
#: In these families a token of type 0 attends both ways, and so the answer's are of type 1.
_PREFIX_IS_TYPE_0 = ("paligemma",)


@torch.no_grad()  # type: ignore[untyped-decorator]
def logprobs(model: Any, made: Mapping[str, Any], answer: Sequence[int], keep: int) -> Any:
    """`[keep, vocabulary]`: what follows each of the last tokens of the prompt and the answer."""
    inputs = prompting.placed(_followed_by(model.config, made, answer), model)
    if "logits_to_keep" in inspect.signature(model.forward).parameters:
        inputs["logits_to_keep"] = keep
    if hasattr(model.base_model, "rope_deltas"):  # M-RoPE's offset outlives a call.
        model.base_model.rope_deltas = None
    return _logits(model, inputs)[0, -keep:].double().log_softmax(-1)


def _logits(model: Any, inputs: Mapping[str, Any]) -> Any:
    """Cohere2 Vision leaves out its text model's `logit_scale`, so its head's output is scaled."""
    if model.config.model_type != "cohere2_vision":
        return model(**inputs, use_cache=False).logits
    unscaled: list[Any] = []
    with model.lm_head.register_forward_hook(lambda *call: unscaled.append(call[2].clone())):
        model(**inputs, use_cache=False)
    return unscaled[0] * model.config.text_config.logit_scale


def _followed_by(config: Any, made: Mapping[str, Any], answer: Sequence[int]) -> dict[str, Any]:
    inputs, new = dict(made), torch.tensor([list(answer)], dtype=torch.long)
    if config.is_encoder_decoder:
        start = inputs.get("decoder_input_ids", torch.tensor([[config.decoder_start_token_id]]))
        return {**inputs, "decoder_input_ids": torch.cat([start, new], 1)}
    fillers = {**_PER_TOKEN, "token_type_ids": int(config.model_type in _PREFIX_IS_TYPE_0)}
    for name in fillers.keys() & inputs.keys():
        inputs[name] = torch.nn.functional.pad(inputs[name], (0, len(answer)), value=fillers[name])
    inputs["input_ids"] = torch.cat([inputs["input_ids"], new], 1)
    return inputs
