"""A Triton kernel: `portproof check examples/triton_kernel/port.py`.

It needs torch and Triton. Without a GPU, the kernel is interpreted.
"""

import torch
import triton
import triton.language as tl

ARRAYS = "torch"


@triton.jit
def accept(
    draft_ids,
    draft_lengths,
    target_ids,
    end_ids,
    batch_slots,
    ids,
    lengths,
    room,
    BLOCK: tl.constexpr,
):
    request = tl.program_id(0).to(tl.int64)
    slot = tl.load(batch_slots + request).to(tl.int64)
    drafted = tl.load(draft_lengths + slot)
    steps = tl.arange(0, BLOCK)
    draft = tl.load(draft_ids + slot * room + steps, mask=steps < drafted, other=-1)
    target = tl.load(target_ids + slot * (room + 1) + steps, mask=steps <= drafted)
    stops = (steps >= drafted) | (target != draft) | (target == tl.load(end_ids + slot))
    tl.store(ids + request * (room + 1) + steps, target, mask=steps <= drafted)
    tl.store(lengths + request, tl.min(tl.where(stops, steps, BLOCK)) + 1)


def accept_draft_ids(draft_ids, draft_lengths, target_ids, end_ids, batch_slots):
    (slots, room), (requests,) = draft_ids.shape, batch_slots.shape
    if target_ids.shape != (slots, room + 1) or not draft_lengths.shape == end_ids.shape == (
        slots,
    ):
        raise ValueError("the arrays' shapes disagree")
    ids = torch.empty((requests, room + 1), dtype=torch.int32, device=draft_ids.device)
    lengths = torch.empty(requests, dtype=torch.int32, device=draft_ids.device)
    inputs = [x.contiguous() for x in (draft_ids, draft_lengths, target_ids, end_ids, batch_slots)]
    accept[(requests,)](*inputs, ids, lengths, room, BLOCK=triton.next_power_of_2(room + 1))
    return ids, lengths
