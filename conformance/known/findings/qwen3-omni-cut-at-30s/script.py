import numpy as np, tokenizers, transformers as hf

toy = tokenizers.Tokenizer(tokenizers.models.BPE({"?": 0}, []))
kinds = "audio audio_bos audio_eos image video vision_bos vision_eos".split()
marks = {f"{kind}_token": f"<|{kind}|>" for kind in kinds}
processor = hf.Qwen3OmniMoeProcessor(
    image_processor=hf.Qwen2VLImageProcessor(),
    video_processor=hf.Qwen2VLVideoProcessor(),
    feature_extractor=hf.WhisperFeatureExtractor(128),
    tokenizer=hf.Qwen2TokenizerFast(tokenizer_object=toy, extra_special_tokens=marks),
)
for n in (480_160, 960_000):
    print(n, "tokens:", len(processor(text="<|audio|>", audio=[np.zeros(n)]).input_ids[0]))
