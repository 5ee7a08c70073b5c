import os, tempfile
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import tokenizers, transformers as hf
from PIL import Image
from vllm.config import ModelConfig
from vllm.multimodal import MULTIMODAL_REGISTRY

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["<image>", "<video>"])
theirs = hf.LlavaOnevisionProcessor(
    image_processor=hf.LlavaOnevisionImageProcessor(),
    tokenizer=hf.PreTrainedTokenizerFast(tokenizer_object=toy),
    video_processor=hf.LlavaOnevisionVideoProcessor(),
    num_image_tokens=729,
)
images = [Image.new("RGB", (28, 28), colour) for colour in ("red", "blue")]
print("transformers:", len(theirs(text=["<image><image>"], images=[images])["input_ids"][0]))
with tempfile.TemporaryDirectory() as model:  # Stands in for llava-onevision-qwen2-7b-ov-hf.
    named = ["LlavaOnevisionForConditionalGeneration"]
    hf.LlavaOnevisionConfig(architectures=named, image_token_index=1, video_token_index=2).save_pretrained(model)
    theirs.save_pretrained(model)
    processor = MULTIMODAL_REGISTRY.create_processor(ModelConfig(model, dtype="float32"))
    request = processor("<image><image>", processor.info.parse_mm_data({"image": images}))
print(len(request["prompt_token_ids"]))
