import sys
import torch
from transformers import Gemma3Config, Gemma3ForConditionalGeneration

tiny = dict(hidden_size=4, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
text = dict(**tiny, num_key_value_heads=1, vocab_size=8, sliding_window=1024)
config = Gemma3Config(text_config=text, vision_config=tiny, attn_implementation="eager")
between = 256 if "--workaround" in sys.argv else 2
types = torch.tensor([[1] * 256 + [0] * between + [1] * 256])  # An image, text, an image.
output = Gemma3ForConditionalGeneration(config)(
    types, token_type_ids=types, use_cache=False, output_attentions=True
)
print("later tokens that the first image sees:", int((output.attentions[0][0, 0, 255, 256:] > 0).sum()))
