"""Run by test_vllm_engine.py in vLLM's environment. Prints how far each stand-in is from the real
Triton kernel, interpreted, and how far it is once the feature under test is switched off."""

import json

import torch
from vllm.v1.attention.backends import triton_attn as real
from vllm.v1.worker.gpu.sample import gumbel, logprob

from portproof.adapters.vllm.engine import attention, sampling

torch.manual_seed(0)
torch.cuda.get_device_capability = lambda device: (9, 0)  # It only sizes a tile.
HEADS, KEY_HEADS, SIZE, BLOCK = 4, 2, 32, 16
# A whole prefill, a later chunk and a decode step, in pages that are out of order.
STARTS, LENGTHS = torch.tensor([0, 20, 29, 30]).int(), torch.tensor([20, 41, 37]).int()
TABLE = torch.randperm(9).reshape(3, 3).int()
RANGES = torch.tensor([[[2, 15], [0, 0]], [[33, 36], [37, 40]], [[3, 9], [0, 0]]]).int()
KEYS, VALUES = torch.randn(9, BLOCK, KEY_HEADS, 2 * SIZE).split(SIZE, -1)
QUERIES = torch.randn(30, HEADS, SIZE)
FEATURES = {
    "causal": {},
    "both ways": {"causal": False},
    "window": {"window_size": (7, 0)},
    "soft cap": {"softcap": 2.0},
    "ranges": {"mm_prefix_range": RANGES},
    "ranges in a window": {"mm_prefix_range": RANGES, "window_size": (15, 0)},
    "ranges clamped": {
        "mm_prefix_range": RANGES,
        "window_size": (7, 0),
        "mm_prefix_clamp_sliding_window": True,
    },
}


def never(*args, **kwargs):
    raise AssertionError("the stand-in left this call to the real kernel")


def paged(function, **feature):
    out = torch.zeros_like(QUERIES)
    call = {"q": QUERIES, "k": KEYS, "v": VALUES, "out": out}
    call.update(cu_seqlens_q=STARTS, max_seqlen_q=20)
    call.update(seqused_k=LENGTHS, max_seqlen_k=41, softmax_scale=0.2, block_table=TABLE)
    call.update(causal=True, window_size=(-1, -1), softcap=0)
    function(**{**call, **feature}, q_descale=None, k_descale=None, v_descale=None)
    return out


def unpaged(function):
    out, (k, v) = torch.zeros_like(QUERIES), (one.flatten(0, 1)[:30] for one in (KEYS, VALUES))
    call = {"q": QUERIES, "k": k, "v": v, "o": out}
    call.update(b_start_loc=STARTS, b_seq_len=STARTS.diff())
    call.update(max_input_len=20, is_causal=False, softmax_scale=0.2)
    function(**call, sliding_window_q=-1, sliding_window_k=-1)
    return out


def stored(function):
    cache, new = torch.zeros(3, BLOCK, KEY_HEADS, 2 * SIZE), QUERIES[:4]
    slots, one = torch.tensor([17, -1, 2, 47]), torch.ones(())
    function(new[:, :2], new[:, 2:], *cache.split(SIZE, -1), slots, "auto", one, one)
    return cache


def ranks(kernel, logits, ids):
    out = torch.zeros(len(ids), dtype=torch.long)
    kernel[(len(ids),)](out, logits, logits.stride(0), ids, logits.shape[1], BLOCK_SIZE=1024)
    return out


def ours(stand_in):
    return lambda *args, **kwargs: stand_in(never, *args, **kwargs)


def distance(one, other):
    return float((one - other).abs().max())


plain = paged(ours(attention.paged))
found, effects = {}, {}
for name, feature in FEATURES.items():
    expected = paged(real.unified_attention, **feature)
    found[name] = distance(paged(ours(attention.paged), **feature), expected)
    effects[name] = distance(plain, expected)
found["encoder"] = distance(unpaged(ours(attention.unpaged)), unpaged(real.context_attention_fwd))
found["store"] = distance(
    stored(ours(attention.store)), stored(real.triton_reshape_and_cache_flash)
)

logits, ids, requests = torch.randn(2, 1500), torch.tensor([[3], [1400]]), torch.arange(2).int()
greedy = (logits, requests, torch.zeros(2), torch.zeros(2).long(), torch.zeros(2).long())
how = {"apply_temperature": False, "is_drafting": False}
found["greedy"] = distance(
    ours(sampling.sample)(*greedy, **how), gumbel.gumbel_sample(*greedy, **how)
)
found["logprobs"] = distance(
    sampling.token_logprobs(logits, ids), logprob.compute_token_logprobs(logits, ids)
)
found["ranks"] = distance(
    ranks(sampling.Ranks(), logits, ids[:, 0]), ranks(logprob._ranks_kernel, logits, ids[:, 0])
)
print(json.dumps({"differences": found, "effects": effects}))
