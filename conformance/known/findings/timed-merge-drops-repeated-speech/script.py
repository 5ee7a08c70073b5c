import json, pathlib, sys, tempfile
import numpy as np, torch
from transformers import (
    WhisperConfig, WhisperFeatureExtractor, WhisperForConditionalGeneration, WhisperTokenizer,
    pipeline,
)

words = ["one", "two", "three", "four"]
vocab = ["\u0120" + word for word in words] + ["<|endoftext|>", "<|notimestamps|>"]
with tempfile.TemporaryDirectory() as folder:
    pathlib.Path(folder, "vocab.json").write_text(json.dumps({t: n for n, t in enumerate(vocab)}))
    pathlib.Path(folder, "merges.txt").write_text("#version: 0.2\n")
    tokenizer = WhisperTokenizer.from_pretrained(folder)
tokenizer.add_special_tokens({"additional_special_tokens": ["<|notimestamps|>"]})
model = WhisperForConditionalGeneration(WhisperConfig(encoder_layers=0, decoder_layers=0, vocab_size=8, pad_token_id=4))
# With no weights, what the model hears is scripted. Each word lasts 1 s, and starts at its time here.
# Chunks of 30 s have strides of 5 s by default, so the second starts at 20 s.
said = {15.0: "one", 16.0: "two", 17.0: "three", 33.0: "two", 34.0: "three", 35.0: "four"}
starts = iter([0, 20])


def generate(input_features, **_):
    begin, seconds = next(starts), input_features.shape[-1] / 100
    heard = {time - begin: word for time, word in said.items() if 0 <= time - begin < seconds}
    tokens = [id for word in heard.values() for id in (5, words.index(word))]
    ends = [end for time in heard for end in (time, time + 1)]
    return {"sequences": torch.tensor([tokens]), "token_timestamps": torch.tensor([ends])}


model.generate = generate
transcribe = pipeline(
    "automatic-speech-recognition", model, tokenizer=tokenizer,
    feature_extractor=WhisperFeatureExtractor(), device="cpu",
)
options = {} if "--workaround" in sys.argv else {"chunk_length_s": 30}
clip = np.zeros(40 * 16_000, np.float32)
print(transcribe(clip, return_timestamps="word", **options)["text"].strip())
