import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from vllm import LLM, SamplingParams

model = os.environ.get("MODEL", "ibm-granite/granite-speech-3.3-2b")
llm = LLM(model, dtype="float32", **({"max_num_seqs": 1} if "--workaround" in sys.argv else {}))
noise = np.random.default_rng(0).normal(0, 0.1, 32_000).astype(np.float32)
short, long = ({"prompt": "<|audio|>Transcribe this.", "multi_modal_data": {"audio": (clip, 16_000)}} for clip in (noise[:8_000], noise))


def first_logprob(requests):
    llm.reset_prefix_cache()
    llm.llm_engine.reset_encoder_cache()
    return llm.generate(requests, SamplingParams(temperature=0, max_tokens=1, logprobs=0))[0].outputs[0].cumulative_logprob


gap = abs(first_logprob([short]) - first_logprob([short, long]))
print("difference:", gap)
print("the same logprob in a batch as alone:", gap < 1e-3)
