"""How the speech pipeline cuts a long clip, and joins the transcripts of its chunks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from portproof.adapters.backend import Function
from portproof.adapters.helpers.stand_in import StandIn
from portproof.adapters.huggingface.building import upstream
from portproof.adapters.signals import CannotCheck
from portproof.adapters.transformers import BACKEND
from portproof.adapters.transformers import _narrow as narrow

_PIPELINE = "transformers.pipelines.automatic_speech_recognition"
_MERGE = "_find_longest_common_sequence"


class _Clip(StandIn):
    """Stands for the audio at these samples. It can be sliced, and takes no memory."""

    def __init__(self, samples: range) -> None:
        self.samples, self.shape = samples, (len(samples),)

    def __getitem__(self, part: slice) -> _Clip:
        return _Clip(self.samples[part])


class _PassThrough(StandIn):
    """Stands for a feature extractor."""

    sampling_rate = 16_000

    def __call__(self, chunk: _Clip, **_: Any) -> dict[str, _Clip]:
        return {"input_values": chunk}


@BACKEND.entry("overlap_spans", "default", f"{_PIPELINE}:chunk_iter", facet="strides")
def _strides(chunk_iter: Any, device: str) -> Function:
    def strides(num_samples: int, chunk_samples: int, overlap_samples: int) -> Any:
        clip, left = _Clip(range(num_samples)), overlap_samples // 2
        found = []
        for chunk in chunk_iter(clip, _PassThrough(), chunk_samples, left, overlap_samples - left):
            samples = chunk["input_values"].samples
            found.append([samples.start, samples.stop, *chunk["stride"][1:], chunk["is_last"]])
        return found

    return strides


@BACKEND.entry("overlap_spans", "default", f"{_PIPELINE}:chunk_iter")
def _overlap_spans(chunk_iter: Any, device: str) -> Function:
    strides = _strides(chunk_iter, device)

    def overlap_spans(num_samples: int, chunk_samples: int, overlap_samples: int) -> Any:
        return [span[:2] for span in strides(num_samples, chunk_samples, overlap_samples)]

    return overlap_spans


@BACKEND.entry(
    "merge_overlap",
    "pipeline",
    f"{_PIPELINE}:{_MERGE}",
    note="from 4.34, the pipeline never calls this function",
)
def _pipeline_merge(merge: Any, device: str) -> Function:
    tokenizer = StandIn(all_special_ids=[])

    def merge_overlap(pieces: Sequence[Sequence[int]]) -> Any:
        return merge([np.array([piece], np.int64) for piece in pieces], tokenizer).tolist()

    return merge_overlap


@BACKEND.entry(
    "merge_overlap",
    "pipeline-call",
    "transformers:AutomaticSpeechRecognitionPipeline",
    absent="<4.25",
    timed=False,
    note="the whole pipeline, on a model other than Whisper that is scripted to say the pieces",
)
def _whole_pipeline(pipeline: Any, device: str) -> Function:
    import torch
    from tokenizers import Tokenizer, models

    decoder = {name.replace("encoder", "decoder"): size for name, size in narrow.AUDIO.items()}
    config = upstream("Speech2TextConfig")(**narrow.AUDIO | decoder, vocab_size=8, conv_channels=2)
    model = narrow.build(upstream("Speech2TextForConditionalGeneration"), config, "cpu")
    model.get_encoder().forward = lambda *_, **__: None  # 4.25 runs it apart from `generate`.
    # No id is special, and the "text" is the ids themselves.
    toy = Tokenizer(models.WordLevel({"?": 0}, "?"))
    tokenizer = upstream("PreTrainedTokenizerFast")(tokenizer_object=toy)
    tokenizer.decode = lambda ids, **_: ids.tolist()
    extractor = upstream("Wav2Vec2FeatureExtractor")(sampling_rate=1, do_normalize=False)
    transcribe = pipeline(model=model, feature_extractor=extractor, tokenizer=tokenizer, device=-1)

    def merge_overlap(pieces: Sequence[Sequence[int]]) -> Any:
        unsaid = list(pieces)

        def generate(*_: Any, **__: Any) -> Any:
            if not unsaid:
                raise CannotCheck("the pipeline cut the clip into more chunks than was planned")
            return torch.tensor([unsaid.pop(0)], dtype=torch.long)

        model.generate = generate
        # Chunks of 4 samples start every 2, so this clip makes one for each piece.
        clip = np.zeros(2 * len(pieces) + 1, np.float32)
        text = transcribe(clip, chunk_length_s=4, stride_length_s=1, ignore_warning=True)["text"]
        if unsaid:
            raise CannotCheck("the pipeline cut the clip into fewer chunks than was planned")
        return text

    return merge_overlap


@BACKEND.entry(
    "merge_overlap",
    "whisper",
    f"transformers.models.whisper.tokenization_whisper:{_MERGE}",
    absent="<4.27",
)
def _whisper_merge(merge: Any, device: str) -> Function:
    return lambda pieces: merge(pieces)
