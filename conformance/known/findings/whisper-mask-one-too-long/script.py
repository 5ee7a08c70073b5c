import numpy as np
from transformers import WhisperFeatureExtractor

clip = WhisperFeatureExtractor()(
    np.zeros(799), sampling_rate=16_000, padding="longest", return_attention_mask=True
)
print("frames:", clip.input_features[0].shape[-1], "mask:", len(clip.attention_mask[0]))
