import sys
import tempfile
from types import SimpleNamespace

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
    processor = create_input_processor(folder, transformers.AutoTokenizer.from_pretrained(folder))

if "--workaround" in sys.argv:
    ids = processor.tokenizer.encode("hello")  # LLM.generate passes `prompt_token_ids` on as they are.
else:
    ids, _ = processor({"prompt": "hello"}, SamplingParams())
print("ids:", ids)
# In place of the engine, which needs a GPU.
executor = SimpleNamespace(_maybe_initialize_iteration_results=lambda: None, submit=lambda _: None)
try:
    GenerationExecutor.generate_async(executor, ids, SamplingParams())
    print("the executor submits the request")
except AssertionError:
    print("the executor raises AssertionError")
