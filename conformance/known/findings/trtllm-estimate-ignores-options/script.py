import tempfile

import transformers
from PIL import Image
from tensorrt_llm import SamplingParams
from tensorrt_llm.inputs import create_input_processor, create_input_processor_with_hash
from tokenizers import Tokenizer, models

toy = Tokenizer(models.WordLevel({"<unk>": 0}, "<unk>"))
toy.add_special_tokens(["<|image_pad|>", "<|video_pad|>", "<|vision_start|>"])
config = transformers.Qwen2VLConfig(
    architectures=["Qwen2VLForConditionalGeneration"],
    vocab_size=8,
    image_token_id=1,
    video_token_id=2,
    vision_start_token_id=3,
    vision_token_id=4,
)
with tempfile.TemporaryDirectory() as folder:
    config.save_pretrained(folder)
    transformers.Qwen2VLProcessor(
        image_processor=transformers.Qwen2VLImageProcessor(),
        tokenizer=transformers.Qwen2TokenizerFast(tokenizer_object=toy),
        video_processor=transformers.Qwen2VLVideoProcessor(),
    ).save_pretrained(folder)
    processor = create_input_processor(folder, None)

hashing = create_input_processor_with_hash(processor)  # As LLM.generate calls it.
prompt = {"prompt": "<|image_pad|>", "multi_modal_data": {"image": [Image.new("RGB", (84, 84))]}}
limits = {"min_pixels": 3136, "max_pixels": 3136}
answers = {
    name: hashing({**prompt, "mm_processor_kwargs": options}, SamplingParams())
    for name, options in {"no options": {}, "max_pixels": limits}.items()
}
for name, (ids, data) in answers.items():
    print(f"{name}: {len(ids)} tokens, hashed: {'multimodal_input' in data}")
