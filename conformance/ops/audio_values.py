"""The clauses of `audio_values`, which runs only with `--model`."""

from typing import Any

from portproof.conformance.ops._engine.checkpoint import Checkpoint
from portproof.conformance.ops._engine.values import values_op


def audio_values(path: str) -> Any:
    """The encoder's input for one audio file, laid out as transformers' `input_features` are.

    The right values are those of the Hugging Face processor in `model.checkpoint`, on the clip as
    one channel at the model's rate, from −1 to 1. Files are 16-bit WAV or FLAC. Axes may be merged,
    and those of length 1 left out. Padding at the end may be longer or shorter.

    A value may be off by 2^-10, times the values' standard deviation if that is over 1. For a clip
    that is resampled, add three times the spread of right resamplers near that bin and frame.
    Channels may be averaged, or added at −3 dB.
    """
    raise NotImplementedError


op = values_op(Checkpoint(), "audio", audio_values)
