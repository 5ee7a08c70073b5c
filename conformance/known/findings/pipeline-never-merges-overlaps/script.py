import sys
import numpy as np, tokenizers, torch
from transformers import (
    BertConfig, PreTrainedTokenizerFast, SpeechEncoderDecoderConfig, SpeechEncoderDecoderModel,
    Wav2Vec2Config, Wav2Vec2FeatureExtractor, pipeline,
)

# Shaped like facebook/s2t-wav2vec2-large-en-de. With no weights, what it hears is scripted:
# the samples of each second hold the number of its word. Chunks of 6 s overlap by 2 s.
tiny = dict(hidden_size=16, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
parts = Wav2Vec2Config(**tiny, conv_dim=[2] * 7), BertConfig(**tiny)
model = SpeechEncoderDecoderModel(SpeechEncoderDecoderConfig.from_encoder_decoder_configs(*parts))
chunks = []
model.generate = lambda *_, **__: torch.tensor(chunks.pop(0)[None, ::16_000]).long()


class Listening(Wav2Vec2FeatureExtractor):
    def __call__(self, chunk, **options):
        chunks.append(chunk)
        return super().__call__(chunk, **options)


toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{n}": n for n in range(8)}, "w0"))
transcribe = pipeline(
    "automatic-speech-recognition",
    model,
    tokenizer=PreTrainedTokenizerFast(tokenizer_object=toy),
    feature_extractor=Listening(),
)
options = {"stride_length_s": 0} if "--workaround" in sys.argv else {}
clip = np.arange(1, 8, dtype=np.float32).repeat(16_000)
print(transcribe(clip, chunk_length_s=6, **options)["text"])
