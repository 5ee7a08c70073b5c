import numpy as np, tokenizers, torch, transformers as hf

# Shaped like facebook/s2t-wav2vec2-large-en-de. With no weights, what it hears is scripted:
# a word a second, in chunks of 6 s that overlap by 2 s.
tiny = dict(hidden_size=16, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
parts = hf.Wav2Vec2Config(**tiny, conv_dim=[2] * 7), hf.BertConfig(**tiny)
model = hf.SpeechEncoderDecoderModel(hf.SpeechEncoderDecoderConfig.from_encoder_decoder_configs(*parts))
heard = iter([[1, 2, 3, 4, 5, 6], [5, 6, 7]])
model.generate = lambda *_, **__: torch.tensor([next(heard)])
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({f"w{n}": n for n in range(8)}, "w0"))
transcribe = hf.pipeline(
    "automatic-speech-recognition",
    model,
    tokenizer=hf.PreTrainedTokenizerFast(tokenizer_object=toy),
    feature_extractor=hf.Wav2Vec2FeatureExtractor(),
)
print(transcribe(np.zeros(7 * 16_000, np.float32), chunk_length_s=6)["text"])
