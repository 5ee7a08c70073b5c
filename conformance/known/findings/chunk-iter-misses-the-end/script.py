import numpy as np, tokenizers, transformers as hf

# The strides of facebook/wav2vec2-base-960h, with narrow layers.
tiny = dict(hidden_size=16, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
model = hf.Wav2Vec2ForCTC(hf.Wav2Vec2Config(**tiny, conv_dim=[2] * 7))
chunks = []
model.wav2vec2.register_forward_pre_hook(lambda _, inputs: chunks.append(inputs[0].shape[-1]))
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
transcribe = hf.pipeline(
    "automatic-speech-recognition",
    model,
    tokenizer=hf.PreTrainedTokenizerFast(tokenizer_object=toy),
    feature_extractor=hf.Wav2Vec2FeatureExtractor(),
)
transcribe(np.zeros(1_385_995, np.float32), chunk_length_s=30)
print(chunks)
