"""SGLang's official wheel, without its GPU kernels. What is checked runs without a GPU."""

from __future__ import annotations

import os

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline

DEFAULT_VERSION = "0.5.23"
#: What the checked modules import. The wheel's own list brings gigabytes of CUDA kernels, and a
#: torch of its own; this torch is the one that the other backends' environments already hold.
_NEEDS = """
    torch==2.13.0 torchvision==0.28.0 torchaudio==2.11.0 transformers==5.19.0 apache-tvm-ffi==0.1.11
    compressed-tensors==0.18.0 aiohttp dill easydict einops fastapi gguf ipython jsonschema msgspec
    openai orjson partial-json-parser pillow psutil pybase64 pydantic pyzmq requests scipy
    sentencepiece setproctitle soundfile xxhash zstandard
"""


def pins(version: str | None) -> Pins:
    return Pins(_NEEDS.split(), without_deps=[f"sglang=={version or DEFAULT_VERSION}"])


def start(device: str, source: str | None) -> None:
    stay_offline()
    if device != "cuda":
        os.environ["TRITON_INTERPRET"] = "1"
        os.environ["CUDA_VISIBLE_DEVICES"] = ""


BACKEND = Backend(
    summary="SGLang",
    package="sglang",
    pins=pins,
    records=("transformers", "torch", "triton", "numpy"),
    start=start,
)
