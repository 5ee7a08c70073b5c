import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import cv2, numpy as np
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY

with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
    writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"mp4v"), 2, (64, 64))
    writer.write(np.zeros((64, 64, 3), np.uint8))
    writer.release()
    try:
        print(len(VIDEO_LOADER_REGISTRY.load("qwen2_vl").load_bytes(file.read())[0]))
    except (ValueError, ZeroDivisionError) as error:
        print(type(error).__name__)
