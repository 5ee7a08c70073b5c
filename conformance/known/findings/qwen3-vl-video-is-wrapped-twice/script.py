import sys
import numpy as np, tokenizers, transformers as hf

# The tokenizer stands in for that of Qwen/Qwen3-VL-8B-Instruct, and the prompt is what its chat
# template writes for a video.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"])
tokenizer = (hf.Qwen2TokenizerFast if hf.__version__ < "5" else hf.PreTrainedTokenizerFast)(tokenizer_object=toy)
processor = hf.Qwen3VLProcessor(hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen3VLVideoProcessor())
prompt = "<|video_pad|>" if "--workaround" in sys.argv else "<|vision_start|><|video_pad|><|vision_end|>"
metadata = {"total_num_frames": 4, "fps": 2, "frames_indices": [0, 1, 2, 3]}
inputs = processor(text=[prompt], videos=[np.zeros((4, 64, 64, 3), np.uint8)], video_metadata=[metadata], do_sample_frames=False)
pairs = list(inputs["input_ids"][0]).count(tokenizer.convert_tokens_to_ids("<|vision_start|>"))
print(f"groups of frames: {int(inputs['video_grid_thw'][0][0])}, pairs of markers: {pairs}")
