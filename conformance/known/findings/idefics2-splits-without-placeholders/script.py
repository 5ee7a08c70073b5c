import sys
import tokenizers
from PIL import Image
from transformers import (
    Idefics2Config, Idefics2ForConditionalGeneration, Idefics2ImageProcessor, Idefics2Processor,
    PreTrainedTokenizerFast,
)

# Idefics2's 64 tokens for each tile, with one narrow layer.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?")
processor = Idefics2Processor(Idefics2ImageProcessor(do_image_splitting=False), tokenizer)
tiny = dict(hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
config = Idefics2Config(
    vision_config=dict(tiny, image_size=980, patch_size=14),
    perceiver_config=dict(hidden_size=4, resampler_depth=1),
    text_config=dict(tiny, num_key_value_heads=1, vocab_size=8, pad_token_id=0),
    image_token_id=tokenizer.convert_tokens_to_ids("<image>"),
)
model = Idefics2ForConditionalGeneration(config).eval()
options = {"do_image_splitting": True}
if "--workaround" in sys.argv:
    processor.image_processor.do_image_splitting = options.pop("do_image_splitting")
inputs = processor(images=Image.new("RGB", (128, 96), "grey"), text="<image>", return_tensors="pt", **options)
print("tiles:", inputs.pixel_values.shape[1], "placeholders:", int((inputs.input_ids == config.image_token_id).sum()))
try:
    model.generate(**inputs, max_new_tokens=1)
    print("the model answers")
except (RuntimeError, ValueError):
    print("the model raises")
