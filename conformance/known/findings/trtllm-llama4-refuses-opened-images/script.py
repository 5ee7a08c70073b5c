import io

import transformers
from PIL import Image
from tensorrt_llm import SamplingParams
from tensorrt_llm._torch.models.modeling_llama import Llama4InputProcessor
from tokenizers import Tokenizer, models

toy = Tokenizer(models.WordLevel({"<unk>": 0}, "<unk>"))
toy.add_special_tokens(["<|image|>"])
real = transformers.Llama4Processor(
    transformers.Llama4ImageProcessorFast(),
    transformers.PreTrainedTokenizerFast(tokenizer_object=toy),
)


def on_the_cpu(device, **arguments):
    """In place of the GPU, and of the encoder that the pixels go to next."""
    raise StopIteration(round(float(real(**arguments)["pixel_values"].max()), 1))


processor = object.__new__(Llama4InputProcessor)
processor.processor = on_the_cpu
made = Image.new("RGB", (336, 336), "white")
made.save(file := io.BytesIO(), "PNG")
for name, image in {"made": made, "opened": Image.open(file)}.items():
    try:
        processor({"prompt": "<|image|>", "multi_modal_data": {"image": [image]}}, SamplingParams())
    except (StopIteration, TypeError) as ending:
        print(f"{name}:", getattr(ending, "value", "TypeError"))
