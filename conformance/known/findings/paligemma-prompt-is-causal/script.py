import os
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import transformers as hf
from PIL import Image
from vllm import LLM, SamplingParams

model = os.environ.get("MODEL", "google/paligemma-3b-mix-224")
prompt, image = "answer en What is this?", Image.radial_gradient("L").convert("RGB")
llm = LLM(model, dtype="float32")
(output,) = llm.generate({"prompt": prompt, "multi_modal_data": {"image": image}}, SamplingParams(temperature=0, max_tokens=1, logprobs=5))
inputs = hf.AutoProcessor.from_pretrained(model)(text=f"<image>{prompt}", images=image, return_tensors="pt")
theirs = hf.AutoModelForImageTextToText.from_pretrained(model, dtype="float32")(**inputs).logits[0, -1].log_softmax(-1)
gap = max(abs(one.logprob - theirs[id].item()) for id, one in output.outputs[0].logprobs[0].items())
print("largest difference:", gap)
assert list(output.prompt_token_ids) == inputs.input_ids[0].tolist()
print("same logprobs as transformers:", gap < 1e-3)
