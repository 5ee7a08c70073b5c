import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<|img_thumbnail|>"] + [f"<|img_row_{r}_col_{c}|>" for r in range(1, 11) for c in range(1, 11)])
marks = dict(image_token="<image>", image_start_token="<|image_start|>", image_end_token="<|image_end|>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?", extra_special_tokens=marks)
publisher = hf.Lfm2VlProcessor(hf.Lfm2VlImageProcessor(), tokenizer)
with tempfile.TemporaryDirectory() as model:  # The defaults are the published settings.
    hf.Lfm2VlConfig(architectures=["Lfm2VlForConditionalGeneration"], image_token_id=publisher.image_token_id).save_pretrained(model)
    publisher.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    options = {"do_image_splitting": False}
    item = Image.new("RGB", (2500, 1000))
    request = processor("<image>", processor.info.parse_mm_data({"image": [item]}), hf_processor_mm_kwargs=options)
    reserved = request["mm_placeholders"]["image"][0].get_num_embeds()
    print("publisher:", list(publisher(item, "<image>", **options).input_ids[0]).count(publisher.image_token_id), "vLLM:", reserved)
