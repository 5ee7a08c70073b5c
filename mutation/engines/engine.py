"""A small engine on transformers' layers, with at most one fault.

It has no KV cache, and computes each step from all the rows and positions so far. A fault in a
chunk or a cache is planted as the rows or positions that it would have left there.
"""

from __future__ import annotations

import contextlib
import itertools
from dataclasses import dataclass, replace
from typing import Any

import torch

from mutation.engines.frontend import Frontend, Messages
from portproof.adapters.huggingface import prompting
from portproof.adapters.signals import Fault

Answer = tuple[list[int], list[float]]
_VALUES = {"image": "pixel_values", "video": "pixel_values_videos", "audio": "input_features"}
_BLOCK = 16


class _Captured(Exception):
    """Stops a forward pass where the language model begins."""


@dataclass(frozen=True)
class Sequence:
    ids: list[int]
    rows: Any
    #: With the axes of M-RoPE first, if the model has them.
    positions: Any
    next_position: int
    #: Which tokens attend both ways, for a model that asks.
    both_ways: Any


class Engine:
    def __init__(self, processor: Any, model: Any, fault: str) -> None:
        self.model, self.fault, self.frontend = model, fault, Frontend(processor, fault)
        names = (f"{kind}_token_id" for kind in _VALUES)
        self.placeholders = {getattr(model.config, name, None) for name in names}
        self.prefixes: list[Sequence] = []
        self.encoded: dict[int, Any] = {}
        self.last_mask: Any = None

    def dtype(self) -> str:
        return str(self.model.dtype).removeprefix("torch.")

    def prompt_ids(self, messages: Messages) -> Any:
        return self.frontend.inputs(messages)["input_ids"][0]

    def values(self, kind: str, path: str) -> Any:
        messages = [{"role": "user", "content": [{"type": kind, "path": path}]}]
        return self.frontend.inputs(messages)[_VALUES[kind]]

    def generate(self, requests: list[Messages], new_tokens: int) -> list[Answer]:
        prompts = list(map(self._prefill, requests))
        if self.fault == "batch_shares_an_offset":
            offset = prompts[-1].next_position - len(prompts[-1].ids)
            prompts = [replace(one, next_position=len(one.ids) + offset) for one in prompts]
        return [self._decode(prompt, new_tokens) for prompt in prompts]

    def chunked(self, requests: list[Messages], new_tokens: int, chunk_tokens: int) -> list[Answer]:
        prompts = (self._in_chunks(self._prefill(one), chunk_tokens) for one in requests)
        return [self._decode(prompt, new_tokens) for prompt in prompts]

    def cached(self, rounds: list[list[Messages]], new_tokens: int) -> list[list[Answer]]:
        self.prefixes, self.encoded = [], {}
        return [
            [self._decode(self._from_caches(self._prefill(one)), new_tokens) for one in requests]
            for requests in rounds
        ]

    def speculative(
        self, requests: list[Messages], new_tokens: int, draft_tokens: int
    ) -> list[Answer]:
        return [self._decode(self._prefill(one), new_tokens, drafts=True) for one in requests]

    def beams(self, messages: Messages, new_tokens: int, width: int) -> list[Any]:
        beams: list[tuple[Sequence, list[int], float]] = [(self._prefill(messages), [], 0.0)]
        for _ in range(new_tokens):
            scores = torch.stack([self._logprobs(beam)[-1] + total for beam, _, total in beams])
            best, earlier, beams = scores.flatten().topk(width), beams, []
            for slot, index in enumerate(best.indices.tolist()):
                parent, token = divmod(index, scores.shape[1])
                stays = self.fault == "beams_keep_their_slots" and slot < len(earlier)
                sequence = self._extended(earlier[slot if stays else parent][0], token)
                beams.append((sequence, [*earlier[parent][1], token], float(best.values[slot])))
        return [(ids, total) for _, ids, total in beams]

    def _prefill(self, messages: Messages) -> Sequence:
        inputs, seen = self.frontend.inputs(messages), {}

        def capture(module: Any, arguments: Any, named: dict[str, Any]) -> None:
            seen.update(named)
            raise _Captured

        hook = self.model.get_decoder().register_forward_pre_hook(capture, with_kwargs=True)
        self.model.base_model.rope_deltas = None
        with hook, contextlib.suppress(_Captured), torch.no_grad():
            self.model(**prompting.placed(inputs, self.model), use_cache=False)
        ids, rows = inputs["input_ids"][0].tolist(), seen["inputs_embeds"].clone()
        positions = seen.get("position_ids")
        positions = torch.arange(len(ids))[None] if positions is None else positions[-3:].clone()
        both_ways = self._mask(inputs.get("token_type_ids"))
        prompt = Sequence(ids, rows, positions, int(positions.max()) + 1, both_ways)
        return self._spoilt(prompt, inputs)

    def _mask(self, mask: Any) -> Any:
        if mask is None or self.fault == "causal_mask_on_an_image":
            return None
        if self.fault == "stale_mask" and not mask.any() and self.last_mask is not None:
            mask = _padded(self.last_mask, mask.shape[1])
        self.last_mask = mask
        return mask

    def _spoilt(self, prompt: Sequence, inputs: dict[str, Any]) -> Sequence:
        fault, rows, positions, at = self.fault, prompt.rows, prompt.positions, self._items(prompt)
        if fault == "rows_shifted":
            rows[0, at] = rows[0, at].roll(1, 0)
        if fault == "video_unfilled_beside_an_image" and "pixel_values" in inputs:
            token = self.model.config.video_token_id
            rows[inputs["input_ids"] == token] = self._row(token)
        if fault == "one_axis_of_positions" and at:
            positions[1:] = positions[0]
        if fault == "height_and_width_swapped" and at:
            positions[1:] = positions[1:].flip(0)
        if fault == "decode_ignores_offset":
            return replace(prompt, next_position=len(prompt.ids))
        if fault == "offset_too_high" and at:
            return replace(prompt, next_position=prompt.next_position + 1)
        return prompt

    def _in_chunks(self, prompt: Sequence, size: int) -> Sequence:
        at, positions = self._items(prompt), prompt.positions.clone()
        rows = prompt.rows[0, at]
        if self.fault == "never_ends" and len(at) > size >= len(at) / 2:
            gaps = [after - before for before, after in itertools.pairwise(at)]
            if any(1 < gap < 5 for gap in gaps):
                raise Fault("the request makes no progress")
        for begin in range(size, len(prompt.ids), size):
            length = min(size, len(prompt.ids) - begin)
            if self.fault == "chunk_positions_restart" and at:
                prompt.positions[..., begin : begin + length] = positions[..., :length]
            if self.fault == "later_chunks_count_as_text":
                prompt.positions[..., begin : begin + length] = torch.arange(begin, begin + length)
            if self.fault == "rows_restart_in_each_chunk":
                own = [index for index in at if begin <= index < begin + length]
                prompt.rows[0, own] = rows[: len(own)]
        return prompt

    def _from_caches(self, prompt: Sequence) -> Sequence:
        at = self._items(prompt)
        if self.fault == "encoder_keyed_by_shape":
            prompt.rows[0, at] = self.encoded.setdefault(len(at), prompt.rows[0, at])
        for other in self.prefixes if self.fault == "prefix_keyed_by_ids" else ():
            for end in range(_BLOCK, len(prompt.ids), _BLOCK):
                if other.ids[:end] == prompt.ids[:end]:
                    prompt.rows[:, :end] = other.rows[:, :end]
        self.prefixes.append(prompt)
        return prompt

    def _decode(self, sequence: Sequence, new_tokens: int, drafts: bool = False) -> Answer:
        ids, logprobs = [], []
        for _ in range(new_tokens):
            logprob, token = self._logprobs(sequence)[-1].max(0)
            ids.append(int(token))
            logprobs.append(float(logprob))
            if self.fault == "generated_placeholder_is_an_item" and ids[-1] in self.placeholders:
                raise ValueError("there is one placeholder more than there are rows")
            draft = _looked_up(sequence.ids) if drafts else None
            if self.fault == "rejected_draft_stays" and draft not in (None, ids[-1]):
                sequence = self._extended(sequence, draft or 0)
            sequence = self._extended(sequence, ids[-1])
        return ids, logprobs

    def _logprobs(self, sequence: Sequence) -> Any:
        given = {"inputs_embeds": sequence.rows, "position_ids": sequence.positions}
        given["attention_mask"] = torch.ones(sequence.rows.shape[:2], dtype=torch.long)
        if sequence.both_ways is not None:
            given["token_type_ids"] = _padded(sequence.both_ways, len(sequence.ids))
        with torch.no_grad():
            logits = self.model(**given, use_cache=False).logits[0].float()
        return (logits * (1.0625 if self.fault == "logits_unscaled" else 1)).log_softmax(-1)

    def _extended(self, sequence: Sequence, token: int) -> Sequence:
        position = torch.full_like(sequence.positions[..., :1], sequence.next_position)
        return replace(
            sequence,
            ids=[*sequence.ids, token],
            rows=torch.cat([sequence.rows, self._row(token)], 1),
            positions=torch.cat([sequence.positions, position], -1),
            next_position=sequence.next_position + 1,
        )

    def _row(self, token: int) -> Any:
        return self.model.get_input_embeddings()(torch.tensor([[token]])).detach()

    def _items(self, prompt: Sequence) -> list[int]:
        return [index for index, token in enumerate(prompt.ids) if token in self.placeholders]


def _padded(mask: Any, length: int) -> Any:
    return torch.nn.functional.pad(mask, (0, length - mask.shape[1]))


def _looked_up(ids: list[int]) -> int | None:
    """The token that followed the last one where that came before."""
    return ids[ids.index(ids[-1]) + 1] if ids[-1] in ids[:-1] else None
