import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

# 2,048 is the default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
budget = 2816 if "--workaround" in sys.argv else 2048
llm = LLM(os.environ.get("MODEL", "LiquidAI/LFM2-VL-450M"), max_num_batched_tokens=budget)
try:
    llm.chat([{"role": "user", "content": [{"type": "image_pil", "image_pil": Image.new("RGB", (1920, 1080))}]}], SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except Exception as error:
    if not (known := re.search(r"\d+ embedding tokens, which exceeds the pre-allocated encoder cache size \d+", str(error))):
        raise
    print(known[0])
