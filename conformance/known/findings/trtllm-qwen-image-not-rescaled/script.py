import sys
import tempfile

import torch
import transformers
from PIL import Image
from tensorrt_llm import SamplingParams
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


def pixel(**media):
    text = "".join(f"<|vision_start|><|{kind}_pad|>" for kind in media)
    _, data = processor({"prompt": text, "multi_modal_data": media}, SamplingParams())
    return round(float(data["multimodal_data"]["image"]["pixel_values"].max()), 1)


image, video = Image.new("RGB", (56, 56), (128, 128, 128)), [torch.full((3, 56, 56), 0.5)] * 2
if "--workaround" in sys.argv:
    video = [Image.new("RGB", (56, 56), (128, 128, 128))] * 2  # As `format="pil"` gives it.
print("alone:", pixel(image=[image]), "beside a video:", pixel(image=[image], video=[video]))
