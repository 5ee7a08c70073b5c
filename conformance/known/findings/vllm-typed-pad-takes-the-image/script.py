import os, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

llm = LLM(os.environ.get("MODEL", "Qwen/Qwen2.5-VL-3B-Instruct"))
text = "Why does my log say <|image_pad|>? Here is a screenshot."
if "--workaround" in sys.argv:
    text = text.replace("<|", "< |")
content = [{"type": "text", "text": text}, {"type": "image_pil", "image_pil": Image.new("RGB", (56, 56))}]
(output,) = llm.chat([{"role": "user", "content": content}], SamplingParams(temperature=0, max_tokens=1))
start, end = llm.get_tokenizer().convert_tokens_to_ids(["<|vision_start|>", "<|vision_end|>"])
ids = list(output.prompt_token_ids)
# The image takes 4 tokens. Where the marker has only its own pad, they have gone into the text.
print("the image is in its place:", ids.index(end) - ids.index(start) - 1 == 4)
