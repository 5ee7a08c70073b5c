"""Hugging Face transformers: its speech pipeline, its processors and its models."""

from __future__ import annotations

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.helpers.hub import stay_offline

DEFAULT_VERSION = "5.27.1"
_TORCH = ("torch==2.13.0", "torchvision==0.28.0", "pillow")
#: The processors of Granite Speech and SmolVLM, among others, need these.
_FOR_MODELS = ("torchaudio==2.11.0", "num2words")


def pins(version: str | None) -> Pins:
    """Releases before 4.34 pin a `tokenizers` that has no wheels past Python 3.11."""
    from packaging.version import Version

    wanted = Version(version or DEFAULT_VERSION)
    newest_python = (3, 11) if wanted < Version("4.34") else None
    more = _FOR_MODELS if wanted >= Version("5.14") else ()
    return Pins((f"transformers=={wanted}", *_TORCH, *more), newest_python=newest_python)


def start(device: str, source: str | None) -> None:
    stay_offline()


BACKEND = Backend(
    summary="Hugging Face transformers",
    package="transformers",
    pins=pins,
    records=("torch", "torchvision", "tokenizers", "pillow", "numpy"),
    start=start,
)
