import sys
import tokenizers
from PIL import Image
from transformers import (
    LlavaOnevisionConfig, LlavaOnevisionForConditionalGeneration, LlavaOnevisionImageProcessor,
    LlavaOnevisionProcessor, LlavaOnevisionVideoProcessor, PreTrainedTokenizerFast,
)

# The settings of llava-hf/llava-onevision-qwen2-7b-ov-hf, with one narrow layer.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
processor = LlavaOnevisionProcessor(
    image_processor=LlavaOnevisionImageProcessor(),
    video_processor=LlavaOnevisionVideoProcessor(),
    tokenizer=PreTrainedTokenizerFast(tokenizer_object=toy, additional_special_tokens=["<image>"]),
    num_image_tokens=729,
    vision_feature_select_strategy="full",
)
tiny = dict(hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
config = LlavaOnevisionConfig(
    vision_config=dict(tiny, image_size=384, patch_size=14),
    text_config=dict(tiny, num_key_value_heads=1, vocab_size=8),
    image_token_index=1,
)
model = LlavaOnevisionForConditionalGeneration(config)
height = 48 if "--workaround" in sys.argv else 47
inputs = processor(images=Image.new("RGB", (423, height)), text="<image>", return_tensors="pt")
inputs.pop("token_type_ids", None)
try:
    model(**inputs)
    print("the model answers")
except (RuntimeError, ValueError):
    print("the model raises")
