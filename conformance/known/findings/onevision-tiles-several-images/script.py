import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import torch, transformers as hf
from PIL import Image
from vllm import LLM, SamplingParams

model = os.environ.get("MODEL", "llava-hf/llava-onevision-qwen2-0.5b-ov-hf")
prompt, images = "<image><image>", [Image.new("RGB", (384, 384), colour) for colour in ("red", "blue")]
theirs = hf.AutoProcessor.from_pretrained(model)(text=[prompt], images=[images], return_tensors="pt")
if "--workaround" in sys.argv:
    encoder = hf.AutoModelForImageTextToText.from_pretrained(model).requires_grad_(False)
    rows = encoder.get_image_features(theirs.pixel_values, theirs.image_sizes, batch_num_images=theirs.batch_num_images)
    images = torch.stack(list(rows.pooler_output))
llm = LLM(model, enable_mm_embeds="--workaround" in sys.argv)
(output,) = llm.generate({"prompt": prompt, "multi_modal_data": {"image": images}}, SamplingParams(temperature=0, max_tokens=1))
print("transformers:", theirs.input_ids.numel(), "vLLM:", len(output.prompt_token_ids))
