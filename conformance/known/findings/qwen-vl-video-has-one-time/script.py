import inspect
import torch
from transformers import Qwen2_5_VLConfig, Qwen2_5_VLModel

config = Qwen2_5_VLConfig(vision_config={"tokens_per_second": 2})  # As published.
with torch.device("meta"):  # Positions need no weights.
    model = Qwen2_5_VLModel(config)
opening, pad = config.vision_start_token_id, config.video_token_id
ids = torch.tensor([[0] * 9 + [opening] + [pad] * 4 + [0]])
video = dict(video_grid_thw=torch.tensor([[4, 2, 2]]), second_per_grid_ts=torch.tensor([1.0]))
if "mm_token_type_ids" in inspect.signature(model.get_rope_index).parameters:
    video["mm_token_type_ids"] = 2 * (ids == pad)
times = model.get_rope_index(ids, **video)[0][0, 0].tolist()
print(times[10:-1])
