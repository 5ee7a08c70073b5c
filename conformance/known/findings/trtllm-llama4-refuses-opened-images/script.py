import io
import pathlib
import sys
import tempfile

import torch
import transformers
from PIL import Image
from tensorrt_llm import SamplingParams
from tensorrt_llm.inputs import create_input_processor
from tokenizers import Tokenizer, models

# What would go to the GPU stays on the CPU.
move = torch.Tensor.to
torch.Tensor.cuda = lambda tensor, *_: tensor
torch.Tensor.to = lambda tensor, *to, **how: tensor if to == ("cuda",) else move(tensor, *to, **how)

# Llama 4's tiles and patches, with one narrow layer and no weights.
toy = Tokenizer(models.WordLevel({"<unk>": 0}, "<unk>"))
toy.add_special_tokens(["<|image|>", "<|patch|>"])
widths = dict(hidden_size=8, projector_input_dim=8, projector_output_dim=8, vision_output_dim=8)
vision = dict(widths, intermediate_size=32, num_hidden_layers=1, num_attention_heads=1, image_size=336)
config = transformers.Llama4Config(
    vision, dict(hidden_size=8), image_token_index=2, architectures=["Llama4ForConditionalGeneration"]
)
with tempfile.TemporaryDirectory() as folder:
    config.save_pretrained(folder)
    pathlib.Path(folder, "model.safetensors.index.json").write_text('{"weight_map": {}}')
    transformers.Llama4Processor(
        transformers.Llama4ImageProcessorFast(),
        transformers.PreTrainedTokenizerFast(tokenizer_object=toy),
    ).save_pretrained(folder)
    processor = create_input_processor(folder, None)

made = Image.new("RGB", (336, 336), "white")
made.save(file := io.BytesIO(), "PNG")
opened = Image.open(file).convert("RGB") if "--workaround" in sys.argv else Image.open(file)
for name, image in {"made": made, "opened": opened}.items():
    prompt = {"prompt": "<|image|>", "multi_modal_data": {"image": [image]}}
    try:
        _, data = processor(prompt, SamplingParams())
        print(f"{name}:", len(data["multimodal_data"]["multimodal_embedding"]), "rows")
    except TypeError:
        print(f"{name}: TypeError")
