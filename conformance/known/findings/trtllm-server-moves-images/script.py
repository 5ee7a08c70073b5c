import asyncio
import base64
import io

import transformers
from PIL import Image
from tensorrt_llm.inputs.utils import apply_chat_template
from tensorrt_llm.serve.chat_utils import parse_chat_messages_coroutines
from tokenizers import Tokenizer, models

TEMPLATE = "{% for message in messages %}({{ message.content }}){% endfor %}"
config = transformers.Mistral3Config()
tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()))


def prompt(*turns):
    """The steps that trtllm-serve takes with a chat request."""
    messages = [{"role": "user", "content": list(parts)} for parts in turns]
    conversation, loading, counts = parse_chat_messages_coroutines(messages, config)
    asyncio.run(loading)
    return apply_chat_template(
        model_type=config.model_type,
        tokenizer=tokenizer,
        processor=None,
        conversation=conversation,
        add_generation_prompt=False,
        mm_placeholder_counts=counts,
        chat_template=TEMPLATE,
    )


def text(words):
    return {"type": "text", "text": words}


Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "PNG")
url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
image = {"type": "image_url", "image_url": {"url": url}}
print(repr(prompt([text("a"), image, text("b")], [text("c"), image])))
