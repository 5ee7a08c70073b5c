"""What every engine needs, imported once by the process that engines are forked from."""

from __future__ import annotations

import contextlib
import os

from portproof.adapters.backend import resolve
from portproof.adapters.helpers.forking import preload

_PROCESSORS = "sglang.srt.multimodal.processors"

# Where there is a GPU, importing SGLang starts CUDA, which no fork survives.
if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
    preload([f"{__package__}.serving", "sglang.srt.models.registry"])
    with contextlib.suppress(Exception):
        resolve("sglang.srt.managers.multimodal_processor:import_processors")(_PROCESSORS)
