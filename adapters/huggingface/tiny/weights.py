"""Random weights under which every input moves the answer.

transformers' own initialisation will not do: under it Gemma 3 ignores its image.
"""

from __future__ import annotations

import re
import zlib
from pathlib import Path
from typing import Any

import torch

from portproof.adapters.backend import resolve

#: How much smaller the output rows are of the ids that greedy decoding must never pick.
_QUIET = 1 / 32
_SPREAD = 0.1
_PRINTS = re.compile(r"[!-~]|[A-Za-z0-9]+")


@torch.no_grad()  # type: ignore[untyped-decorator]
def randomise(model: Any, tokenizer: Any, seed: int) -> None:
    """Every weight is a bfloat16 number, so that each dtype holds the same model."""
    for name, weight in model.named_parameters():
        if weight.is_floating_point():
            generator = torch.Generator().manual_seed(zlib.crc32(f"{seed} {name}".encode()))
            weight.copy_(_drawn(name, weight, generator).bfloat16())
    rows = output_rows(model)
    quiet = torch.ones(len(rows), dtype=torch.bool)
    quiet[[id for id in _printable(tokenizer) if id < len(rows)]] = False
    rows[quiet] *= _QUIET


def output_rows(model: Any) -> Any:
    """The matrix that gives each id its logit."""
    heads = [module for name, module in model.named_modules() if name.endswith("lm_head")]
    return (heads[0] if heads else model.get_output_embeddings()).weight


def _drawn(name: str, weight: torch.Tensor, generator: torch.Generator) -> torch.Tensor:
    if weight.squeeze().dim() > 1 or (weight.dim() > 1 and name.endswith(".weight")):
        is_stack = weight.dim() == 3 and not name.endswith(".weight")  # Experts, for one.
        fan_in = weight.shape[-1] if is_stack else weight[0].numel()
        return torch.randn(weight.shape, generator=generator) * float(fan_in) ** -0.5
    noise = _SPREAD * (2 * torch.rand(weight.shape, generator=generator) - 1)
    return _centre(name, weight) + noise


def _centre(name: str, weight: torch.Tensor) -> float:
    """A vector's own initial value tells a scale, which is 1 or 0 by convention, from the rest."""
    if name.endswith("A_log"):
        return -3.0  # A recurrent state that fades slowly shows a fault in it for longer.
    first = float(weight.flatten()[0]) if weight.numel() else 0.0
    return float(first != 0 and bool((weight == first).all()) and not name.endswith("bias"))


def _printable(tokenizer: Any) -> list[int]:
    """The ids that print as a text of their own, by which a server can report them."""
    added = tokenizer.get_added_vocab()
    vocabulary = tokenizer.get_vocab().items()
    return [id for token, id in vocabulary if token not in added and _PRINTS.fullmatch(token)]


def save(model: Any, folder: Path, transposed: tuple[str, ...]) -> None:
    """In the layout of a released checkpoint, which is the one that engines load. For a model that
    it did not load, transformers would leave out the prefix of CLIP's and SigLIP's towers."""
    known = resolve("transformers.conversion_mapping:get_model_conversion_mapping")
    model._weight_conversions = [
        one
        for one in known(model, add_legacy=False)
        if getattr(one, "prefix_to_remove", "vision_model") == "vision_model"
    ]
    model.save_pretrained(folder)
    if transposed:
        files, path = resolve("safetensors.torch:"), folder / "model.safetensors"
        tensors = files.load(path.read_bytes())
        tensors |= {n: t.mT.contiguous() for n, t in tensors.items() if n.endswith(transposed)}
        files.save_file(tensors, path, {"format": "pt"})
