import tempfile

import transformers
from tensorrt_llm import SamplingParams
from tensorrt_llm.executor import GenerationExecutor
from tensorrt_llm.inputs import create_input_processor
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

ids, _ = processor({"prompt": "hello"}, SamplingParams())
print("ids:", ids)
try:  # LLM.generate passes them on. Right ids would get as far as the executor, which is left out.
    GenerationExecutor.generate_async(None, ids, SamplingParams())
except (AssertionError, AttributeError) as error:
    print("the executor raises", type(error).__name__)
