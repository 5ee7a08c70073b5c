import tempfile

import torch
from transformers import FunAsrNanoConfig, FunAsrNanoFeatureExtractor, FunAsrNanoModel

torch.manual_seed(0)
config = FunAsrNanoConfig(
    audio_config={"num_hidden_layers": 2, "num_timestamp_prediction_layers": 1},
    text_config={"num_hidden_layers": 1, "hidden_size": 1024, "intermediate_size": 16, "vocab_size": 16},
)
with tempfile.TemporaryDirectory() as folder:
    FunAsrNanoModel(config).save_pretrained(folder)
    model = FunAsrNanoModel.from_pretrained(folder)
short, long = torch.randn(8_000).numpy(), torch.randn(32_000).numpy()
alone, batched = (
    model.get_audio_features(**FunAsrNanoFeatureExtractor()(clips, 16_000)).pooler_output[:8]
    for clips in ([short], [short, long])
)
print("the same rows in a batch:", torch.allclose(alone, batched, atol=1e-4))
