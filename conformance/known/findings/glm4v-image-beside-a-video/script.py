import os, sys
import numpy as np
from transformers import AutoModelForImageTextToText, AutoProcessor

name = os.environ.get("MODEL", "zai-org/GLM-4.1V-9B-Thinking")
processor, model = AutoProcessor.from_pretrained(name), AutoModelForImageTextToText.from_pretrained(name)
processor.tokenizer.padding_side = "left"
frames, about = np.zeros((4, 112, 112, 3), np.uint8), {"total_num_frames": 4, "fps": 2, "duration": 2}
image, video = ([{"role": "user", "content": [part]}] for part in ({"type": "image", "image": frames[0]}, {"type": "video", "video": frames}))
try:
    for batch in [[image], [video]] if "--workaround" in sys.argv else [[image, video]]:
        options = {"padding": True, **({"video_metadata": [about]} if any(one is video for one in batch) else {})}
        inputs = processor.apply_chat_template(batch, add_generation_prompt=True, tokenize=True, return_dict=True, return_tensors="pt", processor_kwargs=options)
        model.generate(**inputs, max_new_tokens=1)
    print("answered")
except ValueError as error:
    if "do not match" not in str(error):
        raise
    print("ValueError:", str(error).partition(",")[0])
