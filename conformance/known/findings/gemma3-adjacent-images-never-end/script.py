import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

budget = 512 if "--workaround" in sys.argv else 400
engine = LLM(os.environ.get("MODEL", "google/gemma-3-4b-it"), max_num_batched_tokens=budget).llm_engine
images = [Image.new("RGB", (64, 64), colour) for colour in ("red", "blue")]
prompt = {"prompt": "<start_of_image><start_of_image>", "multi_modal_data": {"image": images}}
engine.add_request("0", prompt, SamplingParams(temperature=0, max_tokens=1))
print("ended" if any(engine.step() for _ in range(100)) else "stuck")  # `LLM.generate` would step for ever.
