import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

model = os.environ.get("MODEL", "mistralai/Mistral-Small-3.1-24B-Instruct-2503")
llm = LLM(model, config_format="hf", load_format="safetensors", tokenizer_mode="hf")  # In transformers' format.
image = Image.new("RGB", (640, 480))
if "--workaround" in sys.argv:
    image = image.resize((644, 504))
(output,) = llm.generate({"prompt": "[IMG]", "multi_modal_data": {"image": image}}, SamplingParams(temperature=0, max_tokens=1))
print(output.prompt_token_ids.count(llm.get_tokenizer().convert_tokens_to_ids("[IMG]")), "image tokens")
