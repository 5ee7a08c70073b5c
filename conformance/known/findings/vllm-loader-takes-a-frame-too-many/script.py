import base64, os, sys, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import cv2, numpy as np
from vllm import LLM, SamplingParams

llm, how = LLM(os.environ.get("MODEL", "Qwen/Qwen2.5-VL-3B-Instruct")), SamplingParams(temperature=0, max_tokens=1)
frames = np.zeros((230, 336, 336, 3), np.uint8)  # At 30 frames a second, of which 2 are wanted.
if "--workaround" in sys.argv:
    indices = [index * 230 // 14 for index in range(14)]
    metadata = {"fps": 30, "total_num_frames": 230, "frames_indices": indices, "do_sample_frames": False}
    video = frames[indices], metadata
    (output,) = llm.generate({"prompt": "<|vision_start|><|video_pad|><|vision_end|>", "multi_modal_data": {"video": video}}, how)
else:
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"mp4v"), 30, (336, 336))
        for frame in frames:
            writer.write(frame)
        writer.release()
        url = f"data:video/mp4;base64,{base64.b64encode(file.read()).decode()}"
    (output,) = llm.chat([{"role": "user", "content": [{"type": "video_url", "video_url": {"url": url}}]}], how)
pads = output.prompt_token_ids.count(llm.get_tokenizer().convert_tokens_to_ids("<|video_pad|>"))
print(pads // 144, "pairs of frames")  # Each is 12 × 12 tokens.
