import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

llm = LLM(os.environ.get("MODEL", "LiquidAI/LFM2-VL-450M"))
image, options = Image.new("RGB", (1280, 720)), {"do_image_splitting": False}
if "--workaround" in sys.argv:
    image.thumbnail((672, 672))
    options = {}
try:
    (output,) = llm.generate({"prompt": "<image>", "multi_modal_data": {"image": image}, "mm_processor_kwargs": options}, SamplingParams(temperature=0, max_tokens=1))
    print("answered, with", output.prompt_token_ids.count(llm.get_tokenizer().convert_tokens_to_ids("<image>")), "image tokens")
except Exception as error:
    if not (known := re.search(r"\d+ multimodal tokens to \d+ placeholders", str(error))):
        raise
    print(known[0])
