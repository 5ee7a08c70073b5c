import torch
import transformers as hf

tiny = dict(hidden_size=8, intermediate_size=4, num_hidden_layers=1, num_attention_heads=1)
text = dict(tiny, model_type="cohere2", num_key_value_heads=1, vocab_size=8, eos_token_id=1)
vision = dict(tiny, model_type="siglip_vision_model")
config = hf.Cohere2VisionConfig(vision_config=vision, text_config=text, alignment_intermediate_size=4)
whole = hf.Cohere2VisionForConditionalGeneration(config)
alone = hf.Cohere2ForCausalLM(config.text_config)
alone.model, alone.lm_head = whole.model.language_model, whole.lm_head
ids = torch.tensor([[2, 3]])
print(round((whole(ids).logits.norm() / alone(ids).logits.norm()).item()))
