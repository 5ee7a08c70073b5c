import sys
import tokenizers, torch
from transformers import (
    GraniteSpeechConfig, GraniteSpeechFeatureExtractor, GraniteSpeechForConditionalGeneration,
    GraniteSpeechProcessor, PreTrainedTokenizerFast,
)

torch.manual_seed(0)
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|audio|>"])
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", padding_side="left")
tiny = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=1)
text = dict(tiny, num_key_value_heads=1, vocab_size=8)
processor = GraniteSpeechProcessor(GraniteSpeechFeatureExtractor(), tokenizer)
config = GraniteSpeechConfig(
    text_config=text,
    encoder_config=dict(num_layers=1, hidden_dim=16, num_heads=2),
    projector_config=dict(tiny, encoder_hidden_size=16, initializer_range=0.2),
    audio_token_index=1,
    has_lora_adapter=False,
    initializer_range=0.2,
)
model = GraniteSpeechForConditionalGeneration(config).eval()


def first_logprobs(*clips):
    inputs = processor(["<|audio|>"] * len(clips), list(clips), padding=True, return_tensors="pt")
    answer = model.generate(**inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
    return answer.logits[0][0].log_softmax(-1)


clip, other = torch.randn(8_000).numpy(), torch.randn(32_000).numpy()
if "--workaround" in sys.argv:
    other = torch.randn(8_000).numpy()
same = torch.allclose(first_logprobs(clip), first_logprobs(clip, other), atol=1e-4)
print("the same logprobs in a batch:", same)
