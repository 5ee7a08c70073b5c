import inspect
import torch
from transformers import Qwen3VLConfig, Qwen3VLModel

config = Qwen3VLConfig(text_config={"rope_scaling": {"rope_type": "default"}})
with torch.device("meta"):  # Positions need no weights.
    model = Qwen3VLModel(config)
pad = config.video_token_id
ids = torch.tensor([[0, config.vision_start_token_id, pad, config.vision_end_token_id] * 2])
video = dict(video_grid_thw=torch.tensor([[2, 2, 2]]))
if "mm_token_type_ids" in inspect.signature(model.get_rope_index).parameters:
    video["mm_token_type_ids"] = 2 * (ids == pad)
try:
    print(model.get_rope_index(ids, **video)[0][0, 0].tolist())
except StopIteration:
    print("StopIteration")
