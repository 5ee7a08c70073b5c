"""Hollow tensors give the shapes, and the errors, that real ones do."""

import pytest
import torch
from torch.nn import functional

from portproof.adapters.huggingface.hollow import Hollow, hollow

MASK = torch.arange(90) % 3 == 0
WINDOW = torch.hann_window(400)
PROGRAMS = {
    "resize": lambda x: functional.interpolate(x, size=(77, 131), mode="bicubic", antialias=True),
    "convolve": lambda x: functional.conv2d(x, torch.ones(8, 3, 14, 14), stride=14).flatten(2),
    "attend": lambda x: functional.scaled_dot_product_attention(x, x, x).softmax(-1),
    "project": lambda x: functional.linear(x, torch.ones(7, 120), torch.ones(7)),
    "multiply": lambda x: x[0] @ x[1].transpose(1, 2),
    "join": lambda x: torch.cat([x, x[:, :, :5]], dim=-2).permute(0, 2, 3, 1).reshape(-1, 6),
    "pick by mask": lambda x: x[:, :, MASK],
    "pick by index": lambda x: x[torch.tensor([1, 0, 1]), :, torch.tensor([4, 5, 6])],
    "pad and norm": lambda x: functional.layer_norm(functional.pad(x, (1, 2)), [123]) * 2 - 1,
    "turn in place": lambda x: (x * 2).transpose_(1, 3).unsqueeze_(0),
    "spectrum": lambda x: torch.stft(x.reshape(2, -1), 400, 160, 400, WINDOW, return_complex=True),
    "rotate": lambda x: torch.view_as_real(torch.view_as_complex(x.reshape(2, 3, 90, 60, 2))),
}


@pytest.mark.parametrize("program", PROGRAMS.values(), ids=PROGRAMS)
def test_the_shape_is_the_real_one(program):
    real = program(torch.rand(2, 3, 90, 120))
    with Hollow():
        made = program(hollow((2, 3, 90, 120)))
    assert (made.shape, made.dtype) == (real.shape, real.dtype)


def test_a_result_too_large_for_any_memory_takes_none():
    with Hollow():
        rows = functional.gelu(functional.linear(hollow((10**7, 4096)), hollow((10**5, 4096))))
    assert rows.shape == (10**7, 10**5)
    assert rows.untyped_storage().nbytes() == 4


def test_masks_and_sizes_keep_their_values():
    with Hollow():
        pixels = hollow((4, 3, 90, 120))
        mask = pixels.new_zeros(4, 9000)
        mask[:, :1234] = 1
        blank = (pixels == 0).sum(dim=(1, 2, 3))
    assert mask.sum(-1).tolist() == [1234] * 4
    assert blank.tolist() == [0] * 4


@pytest.mark.parametrize(
    "wrong",
    [
        lambda x: x @ torch.ones(7, 7),
        lambda x: torch.cat([x, x[:, :5]]),
        lambda x: x + torch.ones(7),
        lambda x: x[torch.tensor([90])],
        lambda x: x.view(7, -1),
    ],
)
def test_a_wrong_call_still_raises(wrong):
    with Hollow(), pytest.raises((RuntimeError, IndexError)):
        wrong(hollow((90, 120)))
