"""NeMo's speech language model: its vLLM plugin's estimates, and its real encoder."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

from portproof.adapters.backend import Function, resolve
from portproof.adapters.helpers.blanks import RATE, too_long
from portproof.adapters.nemo import BACKEND
from portproof.adapters.signals import ran_on

_CHUNKING = "nemo.collections.speechlm2.parts.encoder_chunking"
_ENCODE = f"{_CHUNKING}:encode_audio_with_optional_chunking"
_INFO = "nemo.collections.speechlm2.vllm.salm.audio:NeMoSpeechLMProcessingInfo"
ESTIMATE = f"{_INFO}._estimate_audio_tokens"
_WIDTH = 8
#: The preprocessor normalises each feature over time, which takes two frames.
_SHORTEST = 320


def _seconds(chunk_samples: int | None) -> float | None:
    return None if chunk_samples is None else chunk_samples / RATE


@BACKEND.entry("chunk_spans", "default", f"{_CHUNKING}:_split_audio_into_chunks", absent="<3")
def _chunk_spans(split: Any, device: str) -> Function:
    import torch

    # The chunks are views, whose offsets are the answer, so the clip needs no storage.
    clip = torch.empty((1, 2**60), dtype=torch.int8, device="meta")

    def chunk_spans(num_samples: int, chunk_samples: int, min_tail_samples: int) -> Any:
        chunks, _, _ = split(clip, [num_samples], chunk_samples, min_tail_samples)
        return [
            (chunk.storage_offset(), chunk.storage_offset() + chunk.numel()) for chunk in chunks
        ]

    return chunk_spans


@BACKEND.entry("salm_tokens", "estimator", ESTIMATE, absent="<3")
def _estimator(estimate: Any, device: str) -> Function:
    return lambda num_samples, chunk_samples: estimate(num_samples, _seconds(chunk_samples))


@BACKEND.entry(
    "salm_samples_for_tokens", "default", f"{_INFO}._samples_for_audio_tokens", absent="<3"
)
def _inverse(invert: Any, device: str) -> Function:
    return lambda tokens, chunk_samples: invert(tokens, _seconds(chunk_samples))


@functools.cache
def tiny_perception(device: str, hop: int = 160, factor: int = 8, causal: bool = False) -> Any:
    """The real preprocessor and subsampling, before one narrow layer with random weights."""
    from omegaconf import DictConfig

    speech = "nemo.collections.asr.modules"
    config = {
        "preprocessor": {
            "_target_": f"{speech}.AudioToMelSpectrogramPreprocessor",
            "features": 8,
            "window_stride": None,
            "n_window_stride": hop,
        },
        "encoder": {
            "_target_": f"{speech}.ConformerEncoder",
            "feat_in": 8,
            "n_layers": 1,
            "n_heads": 1,
            "d_model": _WIDTH,
            "subsampling": "dw_striding",
            "subsampling_factor": factor,
            "causal_downsampling": causal,
            "subsampling_conv_channels": 2,
        },
        "modality_adapter": {
            "_target_": "nemo.collections.speechlm2.modules.perception.IdentityConnector",
            "d_model": _WIDTH,
        },
        "output_dim": _WIDTH,
    }
    perception = resolve("nemo.collections.speechlm2.modules:AudioPerceptionModule")
    return perception(DictConfig(config)).eval().requires_grad_(False).to(device)


def _encode(encode: Any, perception: Any, clips: Any, lengths: Any, chunk_samples: Any) -> Any:
    import torch

    rows = encode(
        perception,
        clips,
        torch.tensor(lengths, device=clips.device),
        chunk_size_seconds=_seconds(chunk_samples),
        sampling_rate=RATE,
    )
    ran_on("gpu" if rows[0].is_cuda else "cpu")
    return rows


def _outside_the_encoder(arguments: Mapping[str, Any]) -> str | None:
    if arguments["num_samples"] < _SHORTEST:
        return f"the encoder needs {_SHORTEST} samples to normalise its features"
    return None


@BACKEND.entry(
    "salm_tokens",
    "encoder",
    _ENCODE,
    unsupported=_outside_the_encoder,
    cap=too_long,
    limit=200,
    timed=False,
    absent="<3",
)
def _encoder(encode: Any, device: str) -> Function:
    import torch

    perception = tiny_perception(device)

    def salm_tokens(num_samples: int, chunk_samples: int | None) -> int:
        clip = torch.zeros((1, num_samples), device=device)
        return len(_encode(encode, perception, clip, [num_samples], chunk_samples)[0])

    return salm_tokens


@BACKEND.entry(
    "salm_tokens",
    "encoder",
    _ENCODE,
    facet="batch",
    arrays="torch",
    limit=200,
    timed=False,
    absent="<3",
)
def _batch(encode: Any, device: str) -> Function:
    import torch

    perception = tiny_perception(device)

    def salm_tokens_batch(lengths: Sequence[int], chunk_samples: int | None, dtype: str) -> Any:
        def mark(module: Any, args: Any, given: Any, output: Any) -> Any:
            """Each row now says which chunk it came from, and its place there."""
            rows, counts = output
            first, place = torch.broadcast_tensors(
                given["input_signal"][:, :1].long(), torch.arange(rows.shape[1], device=device)
            )
            marks = torch.stack([first >> 16, first >> 8, first, place >> 8, place], dim=-1) & 255
            return marks.to(getattr(torch, dtype)), counts

        times, clips = (torch.arange(n, device=device) for n in (max(lengths), len(lengths)))
        with perception.register_forward_hook(mark, with_kwargs=True):
            batch = (clips[:, None] * 2**20 + times).float()
            return _encode(encode, perception, batch, lengths, chunk_samples)

    return salm_tokens_batch
