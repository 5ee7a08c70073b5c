import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|vision_start|>", "<|vision_end|>", "<|image_pad|>", "<|video_pad|>"])
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy)
theirs = hf.Qwen2_5_VLProcessor(hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor())
marker = "<|vision_start|><|image_pad|><|vision_end|>"
with tempfile.TemporaryDirectory() as model:  # Stands in for Qwen/Qwen2.5-VL-7B-Instruct.
    hf.Qwen2_5_VLConfig(architectures=["Qwen2_5_VLForConditionalGeneration"]).save_pretrained(model)
    theirs.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    image = processor.info.parse_mm_data({"image": Image.new("RGB", (56, 56))})
    request = processor("<|image_pad|>" + marker, image)
print(request["mm_placeholders"]["image"][0].offset)
