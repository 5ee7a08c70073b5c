"""A Whisper checkpoint, as a function from chunks of audio to token ids."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from portproof.adapters.signals import CannotCheck
from portproof.conformance.errors import UsageError

SAMPLE_RATE = 16_000
#: The most that Whisper hears at once. It drops the rest without a word.
WINDOW_SAMPLES = 30 * SAMPLE_RATE


class Whisper:
    """Transcribes English greedily, in float32, with no timestamps and no earlier text."""

    def __init__(self, name: str, device: str, batch_size: int) -> None:
        import torch
        import transformers

        if device == "auto":
            device = "cuda" if torch.cuda.is_available() else "cpu"
        if device != "cpu" and int(device.partition(":")[2] or 0) >= torch.cuda.device_count():
            raise CannotCheck(f"--device {device} found no GPU for Whisper")
        self.device = device
        self.threads: int = torch.get_num_threads()
        self._batch_size = batch_size
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            kind = transformers.AutoConfig.from_pretrained(name).model_type
            if kind != "whisper":
                raise UsageError(f"{name} is a {kind} model, not a Whisper")
            self._processor = transformers.WhisperProcessor.from_pretrained(name)
            model = transformers.WhisperForConditionalGeneration.from_pretrained(name)
        except (OSError, ValueError) as error:
            raise CannotCheck(f"could not load the model {name}: {error}") from error
        if self._processor.tokenizer.english_spelling_normalizer is None:
            raise CannotCheck(f"{name} has no normalizer.json; copy openai/whisper-tiny's to it")
        self._model = model.float().to(self.device).eval().requires_grad_(False)
        self._end_of_text = self._processor.tokenizer.eos_token_id
        self._options: dict[str, Any] = {"do_sample": False, "num_beams": 1}
        if getattr(model.generation_config, "is_multilingual", False):
            self._options |= {"language": "en", "task": "transcribe"}

    def transcribe(self, chunks: Sequence[NDArray[np.float32]]) -> list[list[int]]:
        """The text tokens of each chunk."""
        batches = (self._model.generate(**one, **self._options) for one in self._batches(chunks))
        return [list(filter(self._is_text, row)) for rows in batches for row in rows.tolist()]

    def transcribe_with_times(
        self, chunks: Sequence[NDArray[np.float32]]
    ) -> tuple[list[list[int]], list[list[tuple[float, float]]]]:
        """Also each token's start and end in its chunk, in seconds, from the cross-attention."""
        if not getattr(self._model.generation_config, "alignment_heads", None):
            raise CannotCheck("the model's generation_config.json names no alignment_heads")
        pieces, times = [], []
        for inputs in self._batches(chunks):
            # Left to `generate`, the encoder would keep its attention too: gigabytes of it.
            heard = self._model.generate(
                encoder_outputs=self._model.get_encoder()(inputs["input_features"]),
                attention_mask=inputs["attention_mask"],
                return_token_timestamps=True,
                force_unique_generate_call=True,
                **self._options,
            )
            # That call has moved the model to eager attention, which is slower.
            self._model.set_attn_implementation("sdpa")
            rows = zip(heard["sequences"].tolist(), heard["token_timestamps"].tolist(), strict=True)
            for row, starts in rows:
                # A token lasts until the next one starts, be that the end of text.
                spans = pairwise(accumulate([*starts, 0.0], max))
                text = [pair for pair in zip(row, spans, strict=True) if self._is_text(pair[0])]
                pieces.append([token for token, _ in text])
                times.append([span for _, span in text])
        return pieces, times

    def _batches(self, chunks: Sequence[NDArray[np.float32]]) -> Iterator[Any]:
        for start in range(0, len(chunks), self._batch_size):
            yield self._processor.feature_extractor(
                list(chunks[start : start + self._batch_size]),
                sampling_rate=SAMPLE_RATE,
                return_tensors="pt",
                return_attention_mask=True,
            ).to(self.device)

    def _is_text(self, token: int) -> bool:
        """Every id from the end of text upwards is a special token or a timestamp."""
        return bool(token < self._end_of_text)

    def decode(self, tokens: Sequence[int]) -> str:
        return str(self._processor.tokenizer.decode(list(tokens))).strip()

    def words(self, text: str) -> list[str]:
        """The words that are scored, after Whisper's English normaliser."""
        return _words(self._processor.tokenizer, text)


def normaliser(name: str) -> Callable[[str], list[str]]:
    """`Whisper.words` alone, which needs neither the weights nor torch."""
    import transformers

    transformers.logging.set_verbosity_error()
    advice = "With a server, --model only names the Whisper whose text normaliser is used"
    try:
        tokenizer = transformers.WhisperTokenizer.from_pretrained(name)
    except (OSError, TypeError, ValueError) as error:
        raise CannotCheck(f"could not load the tokenizer of {name}. {advice}: {error}") from error
    if tokenizer.english_spelling_normalizer is None:
        raise CannotCheck(f"{name} has no normalizer.json. {advice}")
    return functools.partial(_words, tokenizer)


def _words(tokenizer: Any, text: str) -> list[str]:
    # It would take a word processor's apostrophe for a space.
    return str(tokenizer.normalize(text.replace("\u2019", "'"))).split()
