import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

options = {"max_patches": 12}  # As released. This only matters for a checkpoint with fewer tiles.
if "--workaround" in sys.argv:
    options["crop_to_patches"] = True
llm = LLM(
    os.environ.get("MODEL", "OpenGVLab/InternVL3-1B-hf"),
    max_num_batched_tokens=2048,  # The default of `vllm serve` on an A100, and on any GPU of under 70 GiB.
    limit_mm_per_prompt={"video": 0},
    mm_processor_kwargs=options,
)
try:
    llm.chat([{"role": "user", "content": [{"type": "image_pil", "image_pil": Image.new("RGB", (640, 480))}]}], SamplingParams(temperature=0, max_tokens=1))
    print("answered")
except Exception as error:
    if not (known := re.search(r"\d+ embedding tokens, which exceeds the pre-allocated encoder cache size \d+", str(error))):
        raise
    print(known[0])
