import sys
import tokenizers
from PIL import Image
from transformers import (
    LlavaNextConfig, LlavaNextForConditionalGeneration, LlavaNextImageProcessor, LlavaNextProcessor,
    PreTrainedTokenizerFast,
)

# The tiles and patches of llava-hf/llava-v1.6-mistral-7b-hf, with one narrow layer.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, additional_special_tokens=["<image>"])
images = LlavaNextImageProcessor(size={"shortest_edge": 336}, crop_size=336)
processor = LlavaNextProcessor(images, tokenizer, 14, "default")
processor.num_additional_image_tokens = 1
tiny = dict(hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
config = LlavaNextConfig(
    vision_config=dict(tiny, image_size=336, patch_size=14),
    text_config=dict(tiny, num_key_value_heads=1, vocab_size=8),
    image_token_index=1,
)
model = LlavaNextForConditionalGeneration(config)
width = 100 if "--workaround" in sys.argv else 99
inputs = processor(images=Image.new("RGB", (width, 88)), text="<image>", return_tensors="pt")
inputs.pop("token_type_ids", None)
print("placeholders:", inputs.input_ids.numel())
try:
    model(**inputs)
    print("the model answers")
except (RuntimeError, ValueError):
    print("the model raises")
