import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import tokenizers, torch, transformers as hf
from vllm import LLM
from vllm.sampling_params import BeamSearchParams

# A model that says "on" with a probability of 0.6, and "end" with 0.35, whatever came before. So
# "end" has a logprob of -1.05, and "on on on on" has -0.51 a token.
words = {"end": 0.35, "on": 0.6, "x": 0.03, "y": 0.02}
model = hf.LlamaForCausalLM(hf.LlamaConfig(vocab_size=4, hidden_size=64, intermediate_size=64, num_hidden_layers=1, num_attention_heads=1, eos_token_id=0))
model.requires_grad_(False)
for name, weight in model.named_parameters():
    weight.fill_("layers" not in name)
model.lm_head.weight *= torch.tensor([*words.values()]).log()[:, None] / 64
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({word: id for id, word in enumerate(words)}, "y"))
with tempfile.TemporaryDirectory() as folder:
    model.save_pretrained(folder)
    hf.PreTrainedTokenizerFast(tokenizer_object=toy, eos_token="end").save_pretrained(folder)
    llm = LLM(folder)
    for length in (1, 100):
        (output,) = llm.beam_search([{"prompt_token_ids": [2] * length}], BeamSearchParams(beam_width=2, max_tokens=4))
        print("after a prompt of", length, "the best beam is:", *([*words][id] for id in output.sequences[0].tokens[length:]))
