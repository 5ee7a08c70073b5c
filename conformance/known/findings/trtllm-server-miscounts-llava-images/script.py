import asyncio
import base64
import io
import sys
import tempfile

import transformers
from PIL import Image
from tensorrt_llm import SamplingParams
from tensorrt_llm.inputs import create_input_processor
from tensorrt_llm.inputs.utils import apply_chat_template
from tensorrt_llm.serve.chat_utils import parse_chat_messages_coroutines
from tokenizers import Tokenizer, models

TEMPLATE = (
    "{% for turn in messages %}("
    "{% for part in turn.content %}{{ part.text or '<image>' }}{% endfor %}"
    "){% endfor %}"
)
# The tiles and patches of llava-hf/llava-v1.6-mistral-7b-hf. The picture below takes 1,176 tokens.
toy = Tokenizer(models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<image>"])
config = transformers.LlavaNextConfig(
    architectures=["LlavaNextForConditionalGeneration"], image_token_index=1, vocab_size=8
)
with tempfile.TemporaryDirectory() as folder:
    config.save_pretrained(folder)
    transformers.LlavaNextProcessor(
        transformers.LlavaNextImageProcessor(size={"shortest_edge": 336}, crop_size=336),
        transformers.PreTrainedTokenizerFast(tokenizer_object=toy),
        patch_size=14,
        vision_feature_select_strategy="default",
        num_additional_image_tokens=1,
    ).save_pretrained(folder)
    processor = create_input_processor(folder, None)

picture = Image.new("RGB", (56, 56))
picture.save(file := io.BytesIO(), "PNG")
url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
image = {"type": "image_url", "image_url": {"url": url}}
a, b = ({"type": "text", "text": word} for word in "ab")


def ids_of(*turns):
    messages = [{"role": "user", "content": parts} for parts in turns]
    if "--workaround" in sys.argv:
        prompt = processor.tokenizer.apply_chat_template(messages, chat_template=TEMPLATE, tokenize=False)
        media = {"image": [picture for parts in turns for part in parts if part is image]}
    else:  # The steps that trtllm-serve takes with a chat request.
        conversation, loading, counts = parse_chat_messages_coroutines(messages, config)
        media = asyncio.run(loading)
        prompt = apply_chat_template(
            model_type=config.model_type,
            tokenizer=processor.tokenizer,
            processor=None,
            conversation=conversation,
            add_generation_prompt=False,
            mm_placeholder_counts=counts,
            chat_template=TEMPLATE,
        )
    return processor({"prompt": prompt, "multi_modal_data": media}, SamplingParams())[0]


for name, turns in {"two images": [[a, image, image]], "two turns": [[a, image], [b]]}.items():
    try:
        print(f"{name}:", sum(id > config.vocab_size for id in ids_of(*turns)), "placeholders")
    except StopIteration:
        print(f"{name}: StopIteration")
