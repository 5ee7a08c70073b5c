import tokenizers, transformers as hf
from PIL import Image

toy = tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, "?"))
toy.add_special_tokens(["[IMG]", "[IMG_BREAK]", "[IMG_END]"])
tokenizer = hf.PreTrainedTokenizerFast(tokenizer_object=toy, pad_token="?")
images = hf.PixtralImageProcessor(size={"longest_edge": 1540}, patch_size=14)
processor = hf.PixtralProcessor(images, tokenizer, patch_size=14, spatial_merge_size=2)
config = hf.Mistral3Config(image_token_index=1)
for part in (config.text_config, config.vision_config):
    part.update(dict(num_hidden_layers=1, intermediate_size=8, vocab_size=8))
model = hf.Mistral3ForConditionalGeneration(config)
for side in (29, 28):
    try:
        model(**processor(Image.new("RGB", (side, side)), "[IMG]", return_tensors="pt"))
        print(side, "answered")
    except RuntimeError as error:
        print(side, str(error)[:24])
