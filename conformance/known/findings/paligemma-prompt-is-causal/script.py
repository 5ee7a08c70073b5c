import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

words = {word: id for id, word in enumerate(["?", "\n", "<bos>", "<eos>", "a"])}
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "?"))
toy.pre_tokenizer = tokenizers.pre_tokenizers.Split(tokenizers.Regex("."), "isolated")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, bos_token="<bos>", eos_token="<eos>")
theirs = hf.PaliGemmaProcessor(hf.SiglipImageProcessor(image_seq_length=256), tokenizer)
image = Image.new("RGB", (224, 224))
prefix = list(theirs(text="<image>aaa", images=image)["token_type_ids"][0]).count(0)
with tempfile.TemporaryDirectory() as model:  # Stands in for google/paligemma-3b-mix-224.
    named = ["PaliGemmaForConditionalGeneration"]
    hf.PaliGemmaConfig(architectures=named, image_token_index=theirs.image_token_id).save_pretrained(model)
    theirs.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    request = processor("aaa", processor.info.parse_mm_data({"image": image}))
# The model runner makes its attention mask from these ranges, which include their ends.
ranges = request["mm_placeholders"]["image"][0].extract_embeds_range()
print(f"tokens that attend both ways: transformers {prefix}, vLLM {sum(b - a + 1 for a, b in ranges)}")
