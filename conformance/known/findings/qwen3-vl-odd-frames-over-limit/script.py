import torch
from transformers import Qwen3VLVideoProcessor

processor = Qwen3VLVideoProcessor(size={"shortest_edge": 4096, "longest_edge": 25165824})
video = torch.zeros(17, 3, 1362, 1078, dtype=torch.uint8)
made = processor([video], do_sample_frames=False, return_tensors="pt")
pixels = int(made.video_grid_thw.prod()) * 2 * 16 * 16
print("over the limit" if pixels > 25165824 else "within the limit")
