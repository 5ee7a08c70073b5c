import inspect
import torch
from transformers import Qwen2_5_VLConfig, Qwen2_5_VLModel

config = Qwen2_5_VLConfig(vision_config={"tokens_per_second": 2})  # As published.
with torch.device("meta"):  # Positions need no weights.
    model = Qwen2_5_VLModel(config)
opening, pad = config.vision_start_token_id, config.image_token_id
ids = torch.tensor([[0] * 9 + [opening, pad, 0]])
image = dict(image_grid_thw=torch.tensor([[1, 2, 2]]))
if "mm_token_type_ids" in inspect.signature(model.get_rope_index).parameters:
    image["mm_token_type_ids"] = (ids == pad).int()
times = model.get_rope_index(ids, **image)[0][0, 0].tolist()
print(times[10])
