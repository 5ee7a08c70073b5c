import numpy as np
from PIL import Image
from transformers import Qwen2VLVideoProcessor

processor = Qwen2VLVideoProcessor(size={"shortest_edge": 3136, "longest_edge": 12845056})
videos = {"array": np.zeros((2, 3, 1, 150), np.uint8), "PIL": [Image.new("RGB", (150, 1))] * 2}
for name, video in videos.items():
    print(name, "patches:", processor([video], return_tensors="pt").video_grid_thw[0].tolist())
