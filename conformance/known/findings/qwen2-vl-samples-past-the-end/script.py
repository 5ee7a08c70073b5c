import sys
import torch
from transformers import Qwen2VLVideoProcessor
from transformers.video_utils import VideoMetadata

video = torch.zeros(230, 3, 28, 28)
about = VideoMetadata(total_num_frames=230, fps=30, duration=230 / 30, video_backend="pyav")
options = dict(video_metadata=[about], do_sample_frames=True, fps=2)
if "--workaround" in sys.argv:
    video, options = video[torch.linspace(0, 229, 14).long()], dict(do_sample_frames=False)
try:
    made = Qwen2VLVideoProcessor()([video], **options)
    print(made["video_grid_thw"][0, 0].item(), "groups")
except IndexError as error:
    print(error)
