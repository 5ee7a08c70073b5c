import tokenizers, torch
from transformers import (
    PreTrainedTokenizerFast, Qwen2VLImageProcessor, Qwen2VLVideoProcessor, Qwen2_5_VLConfig,
    Qwen2_5_VLForConditionalGeneration, Qwen2_5_VLProcessor,
)

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
toy.add_special_tokens(["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"])
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, model_input_names=["input_ids", "attention_mask"])
ids = dict(image_token_id=1, video_token_id=2, vision_start_token_id=3, vision_end_token_id=4)
text = dict(hidden_size=128, intermediate_size=4, num_hidden_layers=1, vocab_size=8)
text.update(num_attention_heads=1, num_key_value_heads=1)
text.update(rope_scaling={"rope_type": "default", "mrope_section": [16, 24, 24]})
# The settings of Qwen/Qwen2.5-VL-7B-Instruct, with one narrow layer.
size = {"shortest_edge": 3136, "longest_edge": 12845056}
images, videos = Qwen2VLImageProcessor(size=size), Qwen2VLVideoProcessor(size=size)
Qwen2_5_VLProcessor.tokenizer_class = "PreTrainedTokenizerFast"  # Releases before 5.0 insist on Qwen's.
processor = Qwen2_5_VLProcessor(images, tokenizer, videos)
vision = dict(depth=1, hidden_size=8, num_heads=1, intermediate_size=4, out_hidden_size=128)
config = Qwen2_5_VLConfig(text_config=text, vision_config=dict(vision, tokens_per_second=2), **ids)
model = Qwen2_5_VLForConditionalGeneration(config).eval()
times = []  # The time of each of the prompt's tokens, as the attention layers are given it.
rotary = model.model.language_model.rotary_emb
rotary.register_forward_pre_hook(lambda _, given: times.extend(given[1][0, 0].int().tolist()))

prompt = "? ? ? ? ? ? ? ? ? <|vision_start|><|image_pad|><|vision_end|>"
inputs = processor(text=prompt, images=torch.zeros(3, 56, 56, dtype=torch.uint8), return_tensors="pt")
model.generate(**inputs, max_new_tokens=1)
print("the image is at", times[10])
