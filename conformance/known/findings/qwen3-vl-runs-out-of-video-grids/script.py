import tokenizers, torch
from transformers import (
    PreTrainedTokenizerFast, Qwen2VLImageProcessor, Qwen3VLConfig, Qwen3VLForConditionalGeneration,
    Qwen3VLProcessor, Qwen3VLVideoProcessor,
)

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
toy.add_special_tokens(["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"])
tokenizer = PreTrainedTokenizerFast(tokenizer_object=toy, model_input_names=["input_ids", "attention_mask"])
ids = dict(image_token_id=1, video_token_id=2, vision_start_token_id=3, vision_end_token_id=4)
text = dict(hidden_size=128, intermediate_size=4, num_hidden_layers=1, vocab_size=8)
text.update(num_attention_heads=1, num_key_value_heads=1)
text.update(rope_scaling={"rope_type": "default", "mrope_section": [16, 24, 24]})
# The settings of Qwen/Qwen3-VL-8B-Instruct, with one narrow layer.
Qwen3VLProcessor.tokenizer_class = "PreTrainedTokenizerFast"  # Releases before 5.0 insist on Qwen's.
processor = Qwen3VLProcessor(Qwen2VLImageProcessor(), tokenizer, Qwen3VLVideoProcessor())
vision = dict(depth=1, hidden_size=8, num_heads=1, intermediate_size=4, out_hidden_size=128)
config = Qwen3VLConfig(text_config=text, vision_config=vision, **ids)
model = Qwen3VLForConditionalGeneration(config).eval()

video = torch.zeros(4, 3, 64, 64, dtype=torch.uint8)
about = dict(total_num_frames=4, fps=2, frames_indices=list(range(4)))
prompt = "<|vision_start|><|video_pad|><|vision_end|>"
inputs = processor(
    text=prompt, videos=[video], video_metadata=[about], do_sample_frames=False, return_tensors="pt"
)
try:
    model.generate(**inputs, max_new_tokens=1)
    print("an answer")
except StopIteration:
    print("StopIteration")
