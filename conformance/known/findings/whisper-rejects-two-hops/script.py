import numpy as np
from transformers import WhisperFeatureExtractor

try:
    clip = WhisperFeatureExtractor()(np.zeros(201), sampling_rate=16_000, padding="longest")
    print("frames:", clip.input_features[0].shape[-1])
except ValueError as error:
    print(error)
