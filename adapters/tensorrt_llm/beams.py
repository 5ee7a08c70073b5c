"""TensorRT-LLM's three ways of finishing a beam search."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from portproof.adapters.backend import Function, Prepared, resolve
from portproof.adapters.helpers.drafts import within
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.helpers.supplies import copies
from portproof.adapters.signals import Missing
from portproof.adapters.tensorrt_llm import BACKEND, BEFORE_1_3, KERNEL, OUTSIDE_1_0_TO_1_2
from portproof.adapters.tensorrt_llm._upstream import ONE_REQUEST_AT_A_TIME, supply_the_sampler

_SAMPLER = "tensorrt_llm._torch.pyexecutor.sampler"
_BEAM_SEARCH = f"{_SAMPLER}.beam_search"
#: Upstream's `kMaxBeamWidth`.
_WIDEST = 1024
#: How many arguments the CUDA op takes. Release 0.7.1 has one of that name that takes 20.
_KERNEL_ARGUMENTS = 22


def _too_wide(arguments: Mapping[str, Any]) -> str | None:
    wide = arguments["step_ids"].shape[1] > _WIDEST
    return f"TensorRT-LLM takes at most {_WIDEST:,} beams" if wide else None


def _beyond_the_kernel(arguments: Mapping[str, Any]) -> str | None:
    if arguments["step_ids"].shape[1] == 1:
        return "with one beam it only copies the ids"
    return _too_wide(arguments)


@BACKEND.entry(
    "gather_tree",
    KERNEL,
    "torch:ops.tensorrt_llm.gather_tree",
    absent=OUTSIDE_1_0_TO_1_2,
    arrays="torch",
    unsupported=_beyond_the_kernel,
    supplies=copies("the adapter passes contiguous copies, since the op overwrites its arguments"),
)
def _kernel(kernel: Any, device: str) -> Prepared:
    import torch

    registered = getattr(kernel, "default", None)
    if registered and (count := len(registered._schema.arguments)) != _KERNEL_ARGUMENTS:
        raise Missing(f"its gather_tree takes {count} arguments, not {_KERNEL_ARGUMENTS}")

    def prepare(
        step_ids: Any,
        parent_ids: Any,
        step_log_probs: Any,
        lengths: Any,
        cum_log_probs: Any,
        prompt_lengths: Any,
        end_ids: Any,
        length_penalties: Any,
        done: Any,
        finished_ids: Any,
        finished_log_probs: Any,
        finished_lengths: Any,
        finished_cum_log_probs: Any,
        finished_scores: Any,
        finished_counts: Any,
    ) -> Function:
        def own(tensor: Any) -> Any:
            return tensor.clone(memory_format=torch.contiguous_format)

        requests, width, steps = step_ids.shape
        # The end ids are declared [B·W], but the kernel reads only the first B.
        inputs = own(step_ids), own(parent_ids), end_ids.repeat(width)
        tiled_prompts = prompt_lengths.repeat_interleave(width)
        tiled_log_probs = own(step_log_probs.permute(2, 0, 1))
        # Each call writes the same live beams past the pool's count, so one copy serves them all.
        pool = [own(finished_ids), own(finished_lengths), own(finished_cum_log_probs)]
        pool += [own(finished_scores), own(finished_log_probs), torch.zeros_like(length_penalties)]
        rest = own(done), lengths.new_zeros(lengths.shape, dtype=torch.uint8), own(length_penalties)

        def call() -> Any:
            best_lengths, best_cum_log_probs = own(lengths), own(cum_log_probs)
            log_probs = step_log_probs.new_zeros(step_log_probs.shape)
            ids = kernel(
                *(best_lengths.view(-1), *inputs, tiled_prompts, best_cum_log_probs),
                *(log_probs, tiled_log_probs, *pool, own(finished_counts), *rest),
                *(requests, width, steps, True),
            )
            return ids, best_lengths, best_cum_log_probs, log_probs

        return call

    return Prepared(prepare)


def _indirection(parents: Any, length: int) -> Any:
    """What the PyTorch sampler keeps in place of parents: each beam's slot at each step.

    It is built as upstream builds it while decoding, by handing a parent's row on at each step.
    """
    import numpy as np
    import torch

    rows = parents.cpu().numpy()
    slots = np.zeros(rows.shape, np.int64)
    slots[:, 0] = np.arange(len(rows))
    for step in range(1, length):
        slots[:, :step] = slots[rows[:, step], :step]
        slots[:, step] = np.arange(len(rows))
    return torch.from_numpy(slots).to(parents.device)


def _request(width: int, prompt: int, length: int, **fields: Any) -> StandIn:
    """A request in slot 0 whose last token is sampled, but not yet added."""
    return StandIn(
        max_beam_num_tokens=length - 1,
        py_prompt_len=prompt,
        py_beam_width=width,
        py_seq_slot=0,
        state=None,
        is_context_init_state=False,
        get_beam_width_by_iter=lambda for_next_iteration: width,
        **fields,
    )


def _beyond_the_sampler(arguments: Mapping[str, Any]) -> str | None:
    lengths, parents = arguments["lengths"], arguments["parent_ids"]
    _, width, steps = parents.shape
    pool = arguments["finished_lengths"]
    prompts = arguments["prompt_lengths"][:, None]
    counted = within(arguments["finished_counts"], 2 * width)
    bad = [(given <= prompts) | (given > steps) for given in (lengths, pool)]
    if ((parents < 0) | (parents >= width)).any() or bad[0].any() or (bad[1] & counted).any():
        return "it is given no parents or lengths, so it cannot refuse bad ones"
    if ((lengths != lengths[:, :1]).any(1) & ~arguments["done"]).any():
        return "its live beams all have one length"
    return _too_wide(arguments)


@BACKEND.entry(
    "gather_tree",
    "torch-sampler",
    f"{_BEAM_SEARCH}:_prepare_beam_history_cba",
    absent=BEFORE_1_3,
    arrays="torch",
    unsupported=_beyond_the_sampler,
    supplies={
        **ONE_REQUEST_AT_A_TIME,
        "refuses-bad-indices": "the adapter follows the parents, and upstream is given none",
    },
    note="the adapter follows the parents and pads; upstream gathers, scores and ranks the beams",
)
def _ranked_history(prepare_history: Function, device: str) -> Function:
    import torch

    supply_the_sampler(prepare_history)
    padding = resolve(f"{_BEAM_SEARCH}:BEAM_SEARCH_PAD_TOKEN")
    in_a_list = "_unwrap_singleton" in prepare_history.__code__.co_names

    def history(row: Mapping[str, Any]) -> Any:
        """Upstream's pool has W places, holds no prompt, and marks an absent beam with −inf."""
        width, prompt = len(row["lengths"]), int(row["prompt_lengths"])
        length, penalty = int(row["lengths"][0]), float(row["length_penalties"])
        empty = torch.arange(width) >= row["finished_counts"]
        tensors = {
            "should_stop": torch.tensor(True),
            "cache_indirection": _indirection(row["parent_ids"], length),
            "original_tokens": row["step_ids"],
            "original_log_probs": row["step_log_probs"],
            "cum": row["cum_log_probs"].masked_fill(row["done"], -torch.inf),
            "cba_tokens": row["finished_ids"][:width, prompt:],
            "cba_log_probs": row["finished_log_probs"][:width, prompt:],
            "cba_cum": row["finished_cum_log_probs"][:width],
            "cba_normed": row["finished_scores"][:width].masked_fill(empty, -torch.inf),
            "cba_lengths": (row["finished_lengths"][:width] - prompt).masked_fill(empty, 0),
        }
        group = StandIn(pos={0: 0}, **{name: tensor[None] for name, tensor in tensors.items()})
        config = StandIn(beam_width=width, length_penalty=[penalty] if in_a_list else penalty)
        request = _request(width, prompt, length, py_return_log_probs=True, sampling_config=config)
        return prepare_history(request, cba_group=group)()

    def gather_tree(**batch: Any) -> Any:
        # Upstream, too, ranks on the host.
        batch = {name: tensor.cpu() for name, tensor in batch.items()}
        ids, lengths = batch["step_ids"].clone(), batch["lengths"].clone()
        cum_log_probs = batch["cum_log_probs"].clone()
        log_probs = torch.zeros_like(batch["step_log_probs"])
        for index, prompt in enumerate(batch["prompt_lengths"].tolist()):
            best = history({name: tensor[index] for name, tensor in batch.items()})
            real, longest = best.tokens != padding, best.tokens.shape[1]
            ids[index, :, prompt:] = end_id = batch["end_ids"][index]
            ids[index, :, prompt : prompt + longest] = torch.where(real, best.tokens, end_id)
            lengths[index], cum_log_probs[index] = prompt + real.sum(1), best.cum_logprobs
            log_probs[index, :, :longest] = best.logprobs[..., 0]
        return ids, lengths, cum_log_probs, log_probs

    return gather_tree


def _meets_an_end_id(arguments: Mapping[str, Any]) -> str | None:
    ids, lengths = arguments["step_ids"], arguments["lengths"]
    ends = (ids == arguments["end_ids"][:, None, None]).any(1) & within(lengths - 1, ids.shape[2])
    if ends.any():
        return "it scans for no end id: a finished beam is padded as it grows"
    return _too_wide(arguments)


@BACKEND.entry(
    "backtrack_beams",
    "torch-sampler",
    f"{_SAMPLER}:TorchSampler._create_beam_history",
    absent="!=1.2.*",
    arrays="torch",
    unsupported=_meets_an_end_id,
    supplies={
        **ONE_REQUEST_AT_A_TIME,
        "follows-parents": "the adapter follows the parents, into the table that upstream keeps",
        "stops-at-the-*": "the adapter pads each beam with the end id",
    },
    note="the adapter follows the parents and pads; upstream gathers the tokens",
)
def _history(create_history: Function, device: str) -> Function:
    supply_the_sampler(create_history)

    def backtrack_beams(step_ids: Any, parent_ids: Any, lengths: Any, end_ids: Any) -> Any:
        width = step_ids.shape[1]
        ids = end_ids[:, None, None].expand_as(step_ids).clone()
        for index, length in enumerate(lengths.tolist()):
            slots = _indirection(parent_ids[index], length)
            store = StandIn(cache_indirection=slots[None], original_tokens=step_ids[index, None])
            config = StandIn(beam_width=width)
            request = _request(width, 0, length, py_return_log_probs=False, sampling_config=config)
            ids[index, :, :length] = create_history(StandIn(store=store), request).tokens
        return ids

    return backtrack_beams
