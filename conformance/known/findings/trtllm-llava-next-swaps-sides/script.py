from types import SimpleNamespace

import torch
from PIL import Image
from tensorrt_llm.runtime.multimodal_model_runner import MultimodalModelRunner
from transformers import LlavaNextImageProcessor


def vision_engine(tiles, others):
    """In place of a built engine: each patch's row is 1 for the picture, and -1 for padding."""
    patches = torch.nn.functional.avg_pool2d(tiles[:, :1], 14)
    return patches.sign().flatten(1)[..., None], None


runner = object.__new__(MultimodalModelRunner)
vars(runner).update(
    model_type="llava_next",
    session="cpp_llm_only",
    args=SimpleNamespace(batch_size=1),
    model_config=SimpleNamespace(vocab_size=1),
    tokenizer=SimpleNamespace(encode=lambda text: [], add_bos_token=False),
    image_newlines={"image_newline": torch.zeros(1)},
    get_visual_features=vision_engine,
)
processor = LlavaNextImageProcessor(size={"shortest_edge": 336}, crop_size=336)
image = processor(Image.new("RGB", (640, 480), "white"), return_tensors="pt")
rows = runner.preprocess([""], [""], image, {}, {})[3]
tiled = rows[576:]  # The first rows are a small copy of the whole image.
print("rows:", len(rows), "picture:", int((tiled > 0).sum()), "padding:", int((tiled < 0).sum()))
