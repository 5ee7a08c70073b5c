import sys
import torch
from transformers import Qwen3VLVideoProcessor

processor = Qwen3VLVideoProcessor(size={"shortest_edge": 4096, "longest_edge": 25165824})
frames = 18 if "--workaround" in sys.argv else 17
video = torch.zeros(frames, 3, 1362, 1078, dtype=torch.uint8)
made = processor([video], do_sample_frames=False, return_tensors="pt")
pixels = int(made.video_grid_thw.prod()) * 2 * 16 * 16
# vLLM sizes its encoder cache for a video by this limit, and rejects one that passes it.
print("over the limit" if pixels > 25165824 else "within the limit")
