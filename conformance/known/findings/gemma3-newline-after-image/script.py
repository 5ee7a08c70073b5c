import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

vocabulary = {"?": 0, "\n": 1, "\n\n": 2, "\n\n\n": 3, "\n\n\n\n": 4}
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "?"))
marks = dict(boi_token="<start_of_image>", eoi_token="<end_of_image>", image_token="<image>")
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, extra_special_tokens=marks)
theirs = hf.Gemma3Processor(hf.Gemma3ImageProcessor(), tokenizer)
prompt, image = "<start_of_image>\n", Image.new("RGB", (4, 4))
ids = theirs(text=prompt, images=image).input_ids[0]
print("transformers:", ids.count(tokenizer.image_token_id))
with tempfile.TemporaryDirectory() as model:  # Stands in for google/gemma-3-4b-it.
    hf.Gemma3Config(architectures=["Gemma3ForConditionalGeneration"]).save_pretrained(model)
    theirs.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    try:
        request = processor(prompt, processor.info.parse_mm_data({"image": image}))
        print("vLLM:", request["mm_placeholders"]["image"][0].get_num_embeds())
    except RuntimeError as error:
        print("vLLM:", str(error).partition("!")[0])
