import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np, transformers as hf
from vllm import LLM, SamplingParams

model = os.environ.get("MODEL", "zai-org/GLM-ASR-Nano-2512")
clip = np.sin(np.arange(5 * 16_000, dtype=np.float32) / 9) / 2
processor = hf.AutoProcessor.from_pretrained(model)
prompt = f"{processor.audio_token}Transcribe this."
llm = LLM(model, dtype="float32", model_impl="transformers" if "--workaround" in sys.argv else "auto")
(output,) = llm.generate({"prompt": prompt, "multi_modal_data": {"audio": (clip, 16_000)}}, SamplingParams(temperature=0, max_tokens=1, logprobs=5))
inputs = processor(text=prompt, audio=clip, return_tensors="pt")
theirs = hf.GlmAsrForConditionalGeneration.from_pretrained(model, dtype="float32")(**inputs).logits[0, -1].log_softmax(-1)
gap = max(abs(one.logprob - theirs[id].item()) for id, one in output.outputs[0].logprobs[0].items())
print("largest difference:", gap)
assert list(output.prompt_token_ids) == inputs.input_ids[0].tolist()
print("same logprobs as transformers:", gap < 1e-3)
