import torch
from transformers import LlavaConfig, LlavaForConditionalGeneration

tiny = dict(hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
config = LlavaConfig(
    text_config=dict(**tiny, vocab_size=16),
    vision_config=dict(**tiny, image_size=28, patch_size=14),
    image_token_index=9,
)
model = LlavaForConditionalGeneration(config).eval()
ids = torch.tensor([[3, 5, 9, 9, 9, 9, 6, 4, 5]])  # user \n IMAGE text assistant \n
inputs = dict(input_ids=ids, pixel_values=torch.zeros(1, 3, 28, 28), max_new_tokens=4)
model.generate(**inputs)
try:
    model.generate(**inputs, prompt_lookup_num_tokens=3)
    print("with prompt lookup: an answer")
except ValueError:
    print("with prompt lookup: ValueError")
