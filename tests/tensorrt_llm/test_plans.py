"""The stand-in for FlashInfer's kernels attends as it is planned to. Never a conformance result."""

import numpy as np
import pytest
import torch

from portproof.adapters.helpers import paged
from portproof.adapters.signals import CannotCheck, Fault
from portproof.adapters.tensorrt_llm import _flashinfer
from portproof.fixtures.mask_passes import run
from portproof.reference.image_attention_mask import image_attention_mask, masks_of_passes


def through_plans(case, fault=None):
    """A small server of prompts or of decoding, with a new plan for each layer of each pass."""
    masks, slots, held = paged.Masks(), paged.cache_slots(case["passes"]), []
    flashinfer = _flashinfer.module(masks)
    cache = torch.stack([paged.one_hot_values(slots, "cpu")[:, :, None]] * 2, dim=1)

    def forward(step):
        starts = torch.tensor([0, *map(len, step.pages)]).cumsum(0)
        last = (torch.tensor(step.lengths) - 1) % paged.PAGE + 1
        table = starts, torch.tensor(np.concatenate(step.pages)), last, 1, 1, slots, paged.PAGE
        for window in (case["sliding_window"], None):
            options = {"window_left": (window or 0) - 1}
            if any(step.cached):
                wrapper = flashinfer.BatchDecodeWithPagedKVCacheWrapper()
                wrapper.plan(*table, **options)
            else:
                if any(row.any() for row in step.is_image):
                    each = [image_attention_mask(row[None], window) for row in step.is_image]
                    options = {"custom_mask": torch.tensor(np.concatenate(each, axis=None))}
                wrapper = flashinfer.BatchPrefillWithPagedKVCacheWrapper()
                wrapper.plan(torch.tensor(step.query_starts), *table, causal=True, **options)
            held.extend([wrapper] * (fault == "keeps"))
            if fault == "replans" and (old := getattr(forward, "mask", None)) is not None:
                wrapper.plan(torch.tensor(step.query_starts), *table, custom_mask=old)
            forward.mask = wrapper.custom_mask if fault == "replans" else None
            out = torch.zeros(sum(step.queries), 1, slots)
            yield wrapper.run(out, cache, out=out)[:, 0] + (fault == "strays")

    return paged.run_passes(forward, masks, case["passes"], case["cached"])


CASE = run("", ".##. " + "." * 15 + "###", "." * 33 + " ..", ".##.> " + "." * 32 + ">", "###")


def test_it_gives_the_reference_s_masks_and_holds_none():
    masks, kept = through_plans(CASE)
    for seen, expected in zip(masks, masks_of_passes(**CASE), strict=True):
        np.testing.assert_array_equal(seen, expected)
    assert kept == [0, 0, 0, 0]


def test_masks_are_counted_while_their_plans_live():
    assert through_plans(CASE, "keeps")[1] == [2, 2, 2, 4]


@pytest.mark.parametrize(
    ("fault", "said"), [("replans", "past the mask's end"), ("strays", "holds no token")]
)
def test_what_a_mask_cannot_show_is_a_fault(fault, said):
    with pytest.raises(Fault, match=said):
        through_plans(CASE, fault)


def test_an_adapter_that_does_not_fit_is_an_error():
    def deaf(passes, cached, window):
        return [torch.ones(2, 2, 2, dtype=torch.bool).tril()], [0]

    assert paged.fitted(lambda *case: ([torch.ones(2, 2, 2)], [0]), "cpu")
    with pytest.raises(CannotCheck, match="did not reach the kernel"):
        paged.fitted(deaf, "cpu")
    with pytest.raises(CannotCheck, match="TypeError"):
        paged.fitted(lambda: None, "cpu")
