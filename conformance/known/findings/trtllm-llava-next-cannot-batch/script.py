from types import SimpleNamespace

import torch
from PIL import Image
from tensorrt_llm._torch.models.modeling_llava_next import LlavaNextVisionModel
from tensorrt_llm.inputs.multimodal import MultimodalParams
from transformers import LlavaNextConfig, LlavaNextImageProcessor


def tower(tiles, output_hidden_states):
    """In place of CLIP and its weights."""
    return SimpleNamespace(hidden_states=[torch.zeros(len(tiles), 577, 1)] * 2)


encoder = object.__new__(LlavaNextVisionModel)
vars(encoder).update(
    pretrained_config=LlavaNextConfig(),
    use_hf_vision_tower=True,
    vision_tower=tower,
    mm_projector=torch.nn.Identity(),
    image_newline=torch.zeros(1),
    vision_feature_select_strategy="default",
)
processor = LlavaNextImageProcessor(size={"shortest_edge": 336}, crop_size=336)
images = [processor(Image.new("RGB", (side, side)), return_tensors="pt") for side in (336, 337)]
requests = [MultimodalParams(multimodal_data={"image": image}) for image in images]
print("alone:", [len(encoder.forward([request])[0]) for request in requests])
try:
    print("together:", len(encoder.forward(requests)[0]))
except RuntimeError as error:
    print("together:", type(error).__name__)
