import base64, os, sys, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import cv2, numpy as np
from vllm import LLM, SamplingParams

llm = LLM(os.environ.get("MODEL", "Qwen/Qwen2.5-VL-3B-Instruct"), dtype="float32")


def logprobs(rate):  # Of the same 4 frames, which the loader takes whole at either rate.
    with tempfile.NamedTemporaryFile(suffix=".avi") as file:
        writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"MJPG"), rate, (64, 64))
        for grey in (0, 80, 160, 240):
            writer.write(np.full((64, 64, 3), grey, np.uint8))
        writer.release()
        url = f"data:video/avi;base64,{base64.b64encode(file.read()).decode()}"
    content = [{"type": "video_url", "video_url": {"url": url}}, {"type": "text", "text": "How long is it?"}]
    metadata = {"fps": rate, "total_num_frames": 4, "frames_indices": [0, 1, 2, 3]}
    options = {"video_metadata": [metadata]} if "--workaround" in sys.argv else None
    how = SamplingParams(temperature=0, max_tokens=1, logprobs=5)
    (output,) = llm.chat([{"role": "user", "content": content}], how, mm_processor_kwargs=options)
    return sorted(one.logprob for one in output.outputs[0].logprobs[0].values())


print("the model can tell 2 s from 0.5 s:", not np.allclose(logprobs(2), logprobs(8), atol=1e-3))
