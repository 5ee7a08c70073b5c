import numpy as np
import torch
from transformers import Qwen3ASRFeatureExtractor
from transformers.models.qwen3_asr.modeling_qwen3_asr import Qwen3ASREncoder, Qwen3ASREncoderConfig

torch.manual_seed(0)
tiny = dict(encoder_layers=1, encoder_attention_heads=1, encoder_ffn_dim=8, d_model=8)
config = Qwen3ASREncoderConfig(**tiny, downsample_hidden_size=4, initializer_range=0.5)
encoder, extractor = Qwen3ASREncoder(config).eval(), Qwen3ASRFeatureExtractor()
noise = np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)
short = np.pad(noise[:10_000], (0, 400))  # Whole hops, of which the last are silent.


def rows(clips, masked):
    made = extractor(clips, sampling_rate=16_000, padding=True, return_attention_mask=True, return_tensors="pt")
    features, mask = made["input_features"], made["attention_mask"]
    return encoder(features * mask[:, None] if masked else features, mask).last_hidden_state[:9]


for words, masked in (("the same rows in a batch:", False), ("with the features masked:", True)):
    print(words, torch.allclose(rows([short], masked), rows([short, noise], masked), atol=1e-4))
