import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import numpy as np, tokenizers, transformers as hf
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|AUDIO|>", "<|audio_bos|>", "<|audio_eos|>"])
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy)
with tempfile.TemporaryDirectory() as model:  # Stands in for Qwen/Qwen2-Audio-7B-Instruct.
    hf.Qwen2AudioConfig(architectures=["Qwen2AudioForConditionalGeneration"]).save_pretrained(model)
    hf.Qwen2AudioProcessor(hf.WhisperFeatureExtractor(128), tokenizer).save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    clip = processor.info.parse_mm_data({"audio": (np.zeros(480_480, np.float32), 16_000)})
    request = processor("<|AUDIO|>", clip)
print("tokens:", request["mm_placeholders"]["audio"][0].length)
print("frames:", request["mm_kwargs"].get_data()["input_features"].shape[-1])
