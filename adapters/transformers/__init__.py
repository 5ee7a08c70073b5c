"""Hugging Face transformers: its speech pipeline, its processors and its models."""

from __future__ import annotations

from portproof.adapters.backend import Backend, Pins
from portproof.adapters.huggingface.offline import stay_offline

DEFAULT_VERSION = "5.27.1"
#: Without these, most processors do not import.
COMPANIONS = ("torch==2.13.0", "torchvision==0.28.0", "pillow")
#: The processors of Granite Speech and SmolVLM, among others, need the first two. transformers
#: reads videos and clips with the rest.
_FOR_MODELS = ("torchaudio==2.11.0", "num2words", "av", "soundfile", "soxr")


def pins(version: str | None) -> Pins:
    """Old releases pin a `tokenizers` that has no wheels for a recent Python."""
    from packaging.version import Version

    wanted = Version(version or DEFAULT_VERSION)
    ceilings = {"4.34": (3, 11), "4.45": (3, 12)}
    newest_python = next((last for end, last in ceilings.items() if wanted < Version(end)), None)
    more = [*_FOR_MODELS] if wanted >= Version("5.14") else []
    if Version("4.57") <= wanted < Version("5.23"):  # For Parakeet's feature extractor.
        more.append("librosa")
    return Pins((f"transformers=={wanted}", *COMPANIONS, *more), newest_python=newest_python)


def start(device: str, source: str | None) -> None:
    stay_offline()


BACKEND = Backend(
    summary="Hugging Face transformers",
    package="transformers",
    pins=pins,
    records=("torch", "torchvision", "tokenizers", "pillow", "numpy"),
    start=start,
)
