import torch
from transformers import GraniteSpeechEncoderConfig, GraniteSpeechFeatureExtractor
from transformers.models.granite_speech.modeling_granite_speech import GraniteSpeechCTCEncoder

torch.manual_seed(0)
config = GraniteSpeechEncoderConfig(num_layers=1, hidden_dim=16, num_heads=2, dim_head=8)
encoder, extractor = GraniteSpeechCTCEncoder(config).eval(), GraniteSpeechFeatureExtractor()
short, long = torch.randn(8_000), torch.randn(32_000)
# The model calls its encoder like this, with the features and nothing else.
alone, batched = (
    encoder(extractor(clips)["input_features"]).last_hidden_state[0, :20]
    for clips in ([short], [short, long])
)
print("the same rows in a batch:", torch.allclose(alone, batched, atol=1e-4))
