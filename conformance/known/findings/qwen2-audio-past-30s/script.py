import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from vllm import LLM, SamplingParams

llm = LLM(os.environ.get("MODEL", "Qwen/Qwen2-Audio-7B-Instruct"))
clip = np.zeros(31 * 16_000, np.float32)
if "--workaround" in sys.argv:
    clip = clip[: 30 * 16_000]
try:
    llm.generate({"prompt": "<|audio_bos|><|AUDIO|><|audio_eos|>", "multi_modal_data": {"audio": (clip, 16_000)}}, SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except Exception as error:
    if not (known := re.search(r"input_features.* expected 3000, got \d+", str(error))):
        raise
    print(known[0])
