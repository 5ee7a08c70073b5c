import sys
import numpy as np, tokenizers
from transformers import (
    Qwen2TokenizerFast, Qwen2VLImageProcessor, Qwen2VLVideoProcessor, Qwen3OmniMoeProcessor,
    WhisperFeatureExtractor,
)

toy = tokenizers.Tokenizer(tokenizers.models.BPE({"?": 0}, []))
kinds = "audio audio_bos audio_eos image video vision_bos vision_eos".split()
marks = {f"{kind}_token": f"<|{kind}|>" for kind in kinds}
processor = Qwen3OmniMoeProcessor(
    image_processor=Qwen2VLImageProcessor(),
    video_processor=Qwen2VLVideoProcessor(),
    feature_extractor=WhisperFeatureExtractor(128),
    tokenizer=Qwen2TokenizerFast(tokenizer_object=toy, extra_special_tokens=marks),
)
options = {"truncation": False} if "--workaround" in sys.argv else {}
for n in (480_160, 960_000):
    print(n, "tokens:", len(processor(text="<|audio|>", audio=[np.zeros(n)], audio_kwargs={**options}).input_ids[0]))
