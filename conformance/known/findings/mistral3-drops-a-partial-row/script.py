import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["[IMG]", "[IMG_BREAK]", "[IMG_END]"])
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?")
images = hf.PixtralImageProcessor(size={"longest_edge": 1540}, patch_size=14)
publisher = hf.PixtralProcessor(images, tokenizer, patch_size=14, spatial_merge_size=2)
with tempfile.TemporaryDirectory() as model:  # Stands in for Mistral Small 3.1.
    hf.Mistral3Config(architectures=["Mistral3ForConditionalGeneration"], image_token_index=1).save_pretrained(model)
    publisher.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    item = Image.new("RGB", (640, 480))
    request = processor("[IMG]", processor.info.parse_mm_data({"image": [item]}))
    reserved = request["mm_placeholders"]["image"][0].get_num_embeds()
    print("publisher:", list(publisher(item, "[IMG]").input_ids[0]).count(1), "vLLM:", reserved)
    print("pixels:", list(request["mm_kwargs"]["image"][0]["pixel_values"].data.shape))
