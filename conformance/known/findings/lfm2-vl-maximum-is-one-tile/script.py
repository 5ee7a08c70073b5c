import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import DeviceConfig, ModelConfig, VllmConfig
from vllm.multimodal import MULTIMODAL_REGISTRY
from vllm.multimodal.encoder_budget import MultiModalBudget

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|img_thumbnail|>"] + [f"<|img_row_{r}_col_{c}|>" for r in range(1, 11) for c in range(1, 11)])
marks = dict(image_token="<image>", image_start_token="<|image_start|>", image_end_token="<|image_end|>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", extra_special_tokens=marks)
publisher = hf.Lfm2VlProcessor(hf.Lfm2VlImageProcessor(), tokenizer)
with tempfile.TemporaryDirectory() as model:  # The defaults are the published settings.
    hf.Lfm2VlConfig(architectures=["Lfm2VlForConditionalGeneration"], image_token_id=publisher.image_token_id).save_pretrained(model)
    publisher.save_pretrained(model)
    config = VllmConfig(ModelConfig(model, dtype="float32"), device_config=DeviceConfig("cpu"))
    declared = MultiModalBudget(config, MULTIMODAL_REGISTRY).mm_max_toks_per_item
    processor = MULTIMODAL_REGISTRY.create_processor(config.model_config)
    item = Image.new("RGB", (2500, 1000))
    request = processor("<image>", processor.info.parse_mm_data({"image": [item]}))
    reserved = request["mm_placeholders"]["image"][0].get_num_embeds()
    print("declared:", declared["image"], "reserved:", reserved)
