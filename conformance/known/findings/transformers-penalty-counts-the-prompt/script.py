import sys
import torch
from transformers import GPT2Config, GPT2LMHeadModel

model = GPT2LMHeadModel(GPT2Config(vocab_size=8, n_embd=4, n_layer=1, n_head=1, eos_token_id=None))
torch.nn.init.zeros_(model.lm_head.weight)  # Every token has a log-prob of log(1/8) = -2.08.
options = dict(num_beams=2, max_new_tokens=1, return_dict_in_generate=True, output_scores=True)
if "--workaround" in sys.argv:
    options.update(length_penalty=0, num_return_sequences=2)
for length in (1, 9):
    beams = model.generate(torch.ones(1, length).long(), pad_token_id=0, **options)
    scores = beams.sequences_scores
    if "--workaround" in sys.argv:
        scores = scores / (beams.sequences.shape[1] - length)
    print("prompt of", length, "score:", round(scores.max().item(), 2))
