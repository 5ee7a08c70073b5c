import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from PIL import Image
from vllm import LLM, SamplingParams

# 2,048 is the default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
llm = LLM(os.environ.get("MODEL", "google/gemma-3-4b-it"), dtype="float32", max_num_batched_tokens=2048)


def logprobs(salt):  # Each digit is a token, so the image lies across token 2,048.
    image = Image.radial_gradient("L").convert("RGB")
    prompt = {"prompt": "1" * 1900 + "<start_of_image>What is this?", "multi_modal_data": {"image": image}}
    prompt["cache_salt"] = salt  # As another user's request, it shares no prefix with the first.
    if "--workaround" in sys.argv:
        prompt["multi_modal_uuids"] = {"image": [salt]}
    (output,) = llm.generate(prompt, SamplingParams(temperature=0, max_tokens=1, logprobs=5))
    return sorted(one.logprob for one in output.outputs[0].logprobs[0].values())


print("same logprobs the second time:", np.allclose(logprobs("first"), logprobs("second"), atol=1e-3))
