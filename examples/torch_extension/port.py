"""A torch extension, checked on a GPU as a plain port:

    python examples/torch_extension/port.py        # builds it: takes nvcc and ninja
    portproof check examples/torch_extension/port.py --device cuda

Where your extension is installed, import it in place of `load`.
"""

from pathlib import Path

import torch
from torch.utils.cpp_extension import load

ARRAYS = "torch"
HERE = Path(__file__).parent
ENGINE = HERE.with_name("cuda_engine")

if not torch.cuda.is_available():
    raise ImportError("this extension needs a GPU. Without one, check examples/cuda_engine")

load(
    "engine_backtrack",
    [str(HERE / "binding.cpp"), str(ENGINE / "backtrack.cu")],
    extra_include_paths=[str(ENGINE / "include")],
    extra_cuda_cflags=["-DENGINE_BLOCK_SIZE=128", "-lineinfo"],
    is_python_module=False,
)


def backtrack_beams(
    step_ids: torch.Tensor, parent_ids: torch.Tensor, lengths: torch.Tensor, end_ids: torch.Tensor
) -> torch.Tensor:
    return torch.ops.engine.backtrack(step_ids, parent_ids, lengths, end_ids)
