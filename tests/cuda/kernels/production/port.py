"""A port for accept.cu, which has all that once stopped engines' kernels in the emulator."""

from pathlib import Path

from portproof.adapters.cuda import Kernels

ARRAYS = "device"

kernels = Kernels(Path(__file__).with_name("accept.cu"))


def accept_draft_ids(draft_ids, draft_lengths, target_ids, end_ids, batch_slots):
    (slots, drafts), requests = draft_ids.shape, len(batch_slots)
    if target_ids.shape != (slots, drafts + 1) or not draft_lengths.shape == end_ids.shape == (
        slots,
    ):
        raise ValueError("the arrays' shapes disagree")
    if batch_slots.ndim != 1 or not 0 <= batch_slots.min() <= batch_slots.max() < slots:
        raise ValueError("the slots are not a list of those that there are")
    call = kernels.call(on=draft_ids)
    ids, lengths = call.output((requests, drafts + 1), "int32"), call.output(requests, "int32")
    params = {
        "draftIds": draft_ids,
        "draftLengths": draft_lengths,
        "targetIds": target_ids,
        "endIds": end_ids,
        "batchSlots": batch_slots,
        "ids": ids,
        "lengths": lengths,
        "requests": requests,
        "maxDrafts": drafts,
    }
    call.host("engine::invokeAccept", params, call.stream)
    return call.result((ids, lengths))
