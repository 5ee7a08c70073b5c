import json, pathlib, tempfile
import torch
from transformers import (
    WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration, WhisperTokenizer,
    pipeline,
)

words = ["one", "two", "three", "four", "five"]
vocab = ["\u0120" + word for word in words] + ["<|endoftext|>", "<|notimestamps|>"]
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(vocab)}))
    pathlib.Path(folder, "merges.txt").write_text("#version: 0.2\n")
    tokenizer = WhisperTokenizer.from_pretrained(folder)
model = WhisperForConditionalGeneration(WhisperConfig(encoder_layers=0, decoder_layers=0))
asr = pipeline(
    "automatic-speech-recognition", model, tokenizer=tokenizer,
    feature_extractor=WhisperFeatureExtractor(), device="cpu",
)


def chunk(text, ends, seconds, left, right):
    """What the model gives for a chunk: its words, and when each one ends, as from 4.54."""
    return {
        "tokens": torch.tensor([[6, *map(words.index, text.split())]]),
        "token_timestamps": torch.tensor([ends]),
        "stride": (seconds * 16_000, left * 16_000, right * 16_000),
    }


tokenizer.add_special_tokens({"additional_special_tokens": ["<|notimestamps|>"]})
# Chunks of 30 s with the default stride of 5 s, so the second starts at 20 s.
first = chunk("one two three", [15.0, 16.0, 17.0, 18.0], 30, 0, 5)
second = chunk("two three four", [13.0, 14.0, 15.0, 16.0], 30, 5, 0)
print(asr.postprocess([first, second], return_timestamps="word")["text"].strip())
