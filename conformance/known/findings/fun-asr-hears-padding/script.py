import sys, tempfile
import tokenizers, torch
from transformers import (
    FunAsrNanoConfig, FunAsrNanoFeatureExtractor, FunAsrNanoForConditionalGeneration,
    FunAsrNanoProcessor, PreTrainedTokenizerFast,
)

torch.manual_seed(0)
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|object_ref_start|>"])
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", padding_side="left")
tiny = dict(hidden_size=16, intermediate_size=16, num_hidden_layers=1, num_attention_heads=1)
text = dict(tiny, num_key_value_heads=1, vocab_size=8)
processor = FunAsrNanoProcessor(FunAsrNanoFeatureExtractor(), tokenizer)
audio = dict(tiny, num_hidden_layers=2, num_timestamp_prediction_layers=1)
adaptor = dict(tiny, intermediate_size=4)
config = FunAsrNanoConfig(
    audio_config=audio, adaptor_config=adaptor, text_config=text, audio_token_id=1, initializer_range=0.2
)
with tempfile.TemporaryDirectory() as folder:
    FunAsrNanoForConditionalGeneration(config).save_pretrained(folder)
    model = FunAsrNanoForConditionalGeneration.from_pretrained(folder)


def first_logprobs(*clips):
    inputs = processor(["<|object_ref_start|>"] * len(clips), list(clips), padding=True, return_tensors="pt")
    answer = model.generate(**inputs, max_new_tokens=1, output_logits=True, return_dict_in_generate=True)
    return answer.logits[0][0].log_softmax(-1)


clip, other = torch.randn(8_000).numpy(), torch.randn(32_000).numpy()
if "--workaround" in sys.argv:
    other = torch.randn(8_000).numpy()
same = torch.allclose(first_logprobs(clip), first_logprobs(clip, other), atol=1e-4)
print("the same logprobs in a batch:", same)
