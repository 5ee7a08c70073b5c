import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from vllm import LLM, SamplingParams

# 2,048 is the default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
budget = 4096 if "--workaround" in sys.argv else 2048
llm = LLM(os.environ.get("MODEL", "Qwen/Qwen3-ASR-0.6B-hf"), max_num_batched_tokens=budget)
clip = np.zeros(160 * 16_000, np.float32), 16_000
try:
    llm.generate({"prompt": "<|audio_start|><|audio_pad|><|audio_end|>", "multi_modal_data": {"audio": clip}}, SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except Exception as error:
    if not (known := re.search(r"\d+ embedding tokens, which exceeds the pre-allocated encoder cache size \d+", str(error))):
        raise
    print(known[0])
