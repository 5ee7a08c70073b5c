import base64, os, sys, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import cv2, numpy as np
from PIL import Image
from vllm import LLM, SamplingParams

frame = np.zeros((64, 64, 3), np.uint8)
with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
    writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"mp4v"), 2, (64, 64))
    writer.write(frame)
    writer.release()
    part = {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{base64.b64encode(file.read()).decode()}"}}
if "--workaround" in sys.argv:
    part = {"type": "image_pil", "image_pil": Image.fromarray(frame)}
llm = LLM(os.environ.get("MODEL", "Qwen/Qwen2.5-VL-3B-Instruct"))
try:
    llm.chat([{"role": "user", "content": [part]}], SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except ZeroDivisionError:
    print("ZeroDivisionError")
