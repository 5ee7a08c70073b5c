import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import numpy as np, tokenizers, transformers as hf
from vllm.config import DeviceConfig, ModelConfig, VllmConfig
from vllm.multimodal import MULTIMODAL_REGISTRY
from vllm.multimodal.encoder_budget import MultiModalBudget

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
marks = dict(audio_token="<|audio_pad|>", audio_bos_token="<|audio_start|>", audio_eos_token="<|audio_end|>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", extra_special_tokens=marks)
publisher = hf.Qwen3ASRProcessor(hf.Qwen3ASRFeatureExtractor(), tokenizer)
with tempfile.TemporaryDirectory() as model:  # Stands in for Qwen/Qwen3-ASR-0.6B-hf.
    hf.Qwen3ASRConfig(architectures=["Qwen3ASRForConditionalGeneration"]).save_pretrained(model)
    publisher.save_pretrained(model)
    config = VllmConfig(ModelConfig(model, dtype="float32"), device_config=DeviceConfig("cpu"))
    declared = MultiModalBudget(config, MULTIMODAL_REGISTRY).mm_max_toks_per_item
    processor = MULTIMODAL_REGISTRY.create_processor(config.model_config)
    item = np.zeros(61 * 16_000, np.float32), 16_000
    request = processor("<|audio_start|><|audio_pad|><|audio_end|>", processor.info.parse_mm_data({"audio": [item]}))
    reserved = request["mm_placeholders"]["audio"][0].get_num_embeds()
    print("declared:", declared["audio"], "reserved:", reserved)
