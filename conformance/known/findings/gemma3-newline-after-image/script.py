import os, re, sys
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
from PIL import Image
from vllm import LLM, SamplingParams

llm = LLM(os.environ.get("MODEL", "google/gemma-3-4b-it"))
image, how, fixed = Image.new("RGB", (64, 64)), SamplingParams(temperature=0, max_tokens=1), "--workaround" in sys.argv
prompt = {"prompt": "<start_of_image>Describe it." if fixed else "<start_of_image>\nDescribe it.", "multi_modal_data": {"image": image}}
chat = [{"role": "user", "content": [{"type": "image_pil", "image_pil": image}, {"type": "text", "text": "Describe it."}]}]
for name, send in {
    "a typed newline": lambda: llm.generate(prompt, how),
    "a chat": lambda: llm.chat(chat, how, chat_template_content_format="openai" if fixed else "string"),
}.items():
    try:
        send()
        print(f"{name}: answered")
    except Exception as error:
        if not (known := re.search("Expected there to be 1 prompt placeholders", str(error))):
            raise
        print(f"{name}:", known[0])
