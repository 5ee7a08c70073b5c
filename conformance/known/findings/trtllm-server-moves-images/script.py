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
from tokenizers import Tokenizer, models, pre_tokenizers

# The form of Qwen2-VL's chat template, with each turn in brackets.
TEMPLATE = (
    "{% for turn in messages %}({% if turn.content is string %}{{ turn.content }}{% else %}"
    "{% for part in turn.content %}{{ part.text or '<|vision_start|><|image_pad|><|vision_end|>' }}"
    "{% endfor %}{% endif %}){% endfor %}"
)
WORDS = "?abc()"
toy = Tokenizer(models.WordLevel({word: id for id, word in enumerate(WORDS)}, "?"))
toy.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
toy.add_special_tokens(["<|image_pad|>", "<|video_pad|>", "<|vision_start|>", "<|vision_end|>"])
config = transformers.Qwen2VLConfig(
    architectures=["Qwen2VLForConditionalGeneration"],
    vocab_size=16,
    image_token_id=6,
    video_token_id=7,
    vision_start_token_id=8,
    vision_token_id=10,
)
with tempfile.TemporaryDirectory() as folder:
    config.save_pretrained(folder)
    transformers.Qwen2VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(),
        tokenizer=transformers.Qwen2TokenizerFast(tokenizer_object=toy),
        video_processor=transformers.Qwen2VLVideoProcessor(),
    ).save_pretrained(folder)
    processor = create_input_processor(folder, transformers.AutoTokenizer.from_pretrained(folder))

picture = Image.new("RGB", (56, 56))
picture.save(file := io.BytesIO(), "PNG")
url = "data:image/png;base64," + base64.b64encode(file.getvalue()).decode()
image = {"type": "image_url", "image_url": {"url": url}}
a, b, c = ({"type": "text", "text": word} for word in "abc")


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


ids = ids_of([a, image, b], [c, image])
print("".join(WORDS[id] if id < len(WORDS) else "[IMG]" * (id == config.vision_start_token_id) for id in ids))
