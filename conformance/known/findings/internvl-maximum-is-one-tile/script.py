import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import DeviceConfig, ModelConfig, VllmConfig
from vllm.multimodal import MULTIMODAL_REGISTRY
from vllm.multimodal.encoder_budget import MultiModalBudget

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
marks = dict(start_image_token="<img>", end_image_token="</img>", context_image_token="<IMG_CONTEXT>", video_token="<video>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", extra_special_tokens=marks)
images = hf.GotOcr2ImageProcessor(size={"height": 448, "width": 448})
publisher = hf.InternVLProcessor(images, tokenizer, hf.InternVLVideoProcessor(size=images.size))
with tempfile.TemporaryDirectory() as model:  # Stands in for InternVL2.5 in transformers' format.
    hf.InternVLConfig(architectures=["InternVLForConditionalGeneration"], image_token_id=publisher.image_token_id).save_pretrained(model)
    publisher.save_pretrained(model)
    config = VllmConfig(ModelConfig(model, dtype="float32"), device_config=DeviceConfig("cpu"))
    declared = MultiModalBudget(config, MULTIMODAL_REGISTRY).mm_max_toks_per_item
    processor = MULTIMODAL_REGISTRY.create_processor(config.model_config)
    item = Image.new("RGB", (640, 480))
    request = processor("<IMG_CONTEXT>", processor.info.parse_mm_data({"image": [item]}))
    reserved = request["mm_placeholders"]["image"][0].get_num_embeds()
    print("declared:", declared["image"], "reserved:", reserved)
