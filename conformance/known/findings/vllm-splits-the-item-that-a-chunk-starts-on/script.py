import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from PIL import Image
from vllm import LLM, SamplingParams

# 2,048 is the default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
budget = 4096 if "--workaround" in sys.argv else 2048
llm = LLM(os.environ.get("MODEL", "google/gemma-3-4b-it"), dtype="float32", max_num_batched_tokens=budget)


def logprobs(*prompts):  # Those of the last.
    llm.reset_prefix_cache()
    llm.llm_engine.reset_encoder_cache()
    output = llm.generate(list(prompts), SamplingParams(temperature=0, max_tokens=1, logprobs=5))[-1]
    return sorted(one.logprob for one in output.outputs[0].logprobs[0].values())


# Each digit is a token. In the first step both requests stop at their images. In the second, the
# long one leaves the short one about 140 tokens, which are too few for its image.
long = {"prompt": "1" * 1900 + "<start_of_image>" + "1" * 1650, "multi_modal_data": {"image": Image.new("RGB", (64, 64))}}
short = {"prompt": "Look:<start_of_image>What is this?", "multi_modal_data": {"image": Image.radial_gradient("L").convert("RGB")}}
print("same logprobs beside another request:", np.allclose(logprobs(short), logprobs(long, short), atol=1e-3))
