import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import cv2, numpy as np, tokenizers, transformers as hf
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY
from vllm.multimodal.video import VIDEO_LOADER_REGISTRY

with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
    writer = cv2.VideoWriter(file.name, cv2.VideoWriter_fourcc(*"mp4v"), 2, (64, 64))
    for _ in range(16):
        writer.write(np.zeros((64, 64, 3), np.uint8))
    writer.release()
    video = VIDEO_LOADER_REGISTRY.load("qwen2_vl").load_bytes(file.read())
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"])
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy)
theirs = hf.Qwen2_5_VLProcessor(hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor())
with tempfile.TemporaryDirectory() as model:  # Stands in for Qwen/Qwen2.5-VL-7B-Instruct.
    hf.Qwen2_5_VLConfig(architectures=["Qwen2_5_VLForConditionalGeneration"]).save_pretrained(model)
    theirs.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    items = processor.info.parse_mm_data({"video": [video]})
    request = processor("<|vision_start|><|video_pad|><|vision_end|>", items)
print(round(float(request["mm_kwargs"]["video"][0]["second_per_grid_ts"].data), 3))
