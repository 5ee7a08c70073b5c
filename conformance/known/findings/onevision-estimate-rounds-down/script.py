import tokenizers, transformers as hf
from PIL import Image

# The settings of llava-hf/llava-onevision-qwen2-7b-ov-hf.
toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
processor = hf.LlavaOnevisionProcessor(
    image_processor=hf.LlavaOnevisionImageProcessor(),
    video_processor=hf.LlavaOnevisionVideoProcessor(),
    tokenizer=hf.PreTrainedTokenizerFast(tokenizer_object=toy, additional_special_tokens=["<image>"]),
    num_image_tokens=729,
    vision_feature_select_strategy="full",
)
inputs = processor(images=Image.new("RGB", (423, 47)), text="<image>", return_tensors="np")
print("tokens:", inputs.input_ids.size)
