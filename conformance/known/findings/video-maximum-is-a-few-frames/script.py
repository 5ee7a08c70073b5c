import base64, os, re, sys, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import cv2, numpy as np
from vllm import LLM, SamplingParams

with tempfile.NamedTemporaryFile(suffix=".mp4") as file:  # 2 s, of which the loader takes 32 frames.
    writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"mp4v"), 30, (64, 64))
    for _ in range(60):
        writer.write(np.zeros((64, 64, 3), np.uint8))
    writer.release()
    url = f"data:video/mp4;base64,{base64.b64encode(file.read()).decode()}"
# 2,048 is the default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
budget = 6400 if "--workaround" in sys.argv else 2048
model = os.environ.get("MODEL", "llava-hf/llava-onevision-qwen2-0.5b-ov-hf")
llm = LLM(model, max_num_batched_tokens=budget, limit_mm_per_prompt={"image": 0})
try:
    llm.chat([{"role": "user", "content": [{"type": "video_url", "video_url": {"url": url}}]}], SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except Exception as error:
    if not (known := re.search(r"\d+ embedding tokens, which exceeds the pre-allocated encoder cache size \d+", str(error))):
        raise
    print(known[0])
