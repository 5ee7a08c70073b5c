import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import numpy as np, tokenizers, transformers as hf
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
marks = dict(
    image_token="<|IMAGE|>", video_token="<|VIDEO|>", audio_token="<|AUDIO|>",
    vision_bos_token="<|vision_bos|>", vision_eos_token="<|vision_eos|>",
    audio_bos_token="<|audio_bos|>", audio_eos_token="<|audio_eos|>",
)
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", extra_special_tokens=marks)
size = {"shortest_edge": 3136, "longest_edge": 12845056}
parts = hf.Qwen2VLImageProcessor(size=size), hf.Qwen2VLVideoProcessor(size=size)
publisher = hf.Qwen2_5OmniProcessor(*parts, hf.WhisperFeatureExtractor(128), tokenizer)
with tempfile.TemporaryDirectory() as model:  # Stands in for Qwen/Qwen2.5-Omni-7B.
    hf.Qwen2_5OmniConfig(architectures=["Qwen2_5OmniModel"]).save_pretrained(model)
    publisher.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    options = {"max_pixels": 301_056}
    item = np.zeros((2, 115, 173, 3), np.uint8)
    request = processor("<|VIDEO|>", processor.info.parse_mm_data({"video": [item]}), hf_processor_mm_kwargs=options)
    reserved = request["mm_placeholders"]["video"][0].get_num_embeds()
    print("publisher:", list(publisher("<|VIDEO|>", videos=[item], **options).input_ids[0]).count(tokenizer.video_token_id), "vLLM:", reserved)
