import os
import sglang, transformers as hf
from PIL import Image

if __name__ == "__main__":
    model = os.environ.get("MODEL", "google/gemma-3-4b-it")
    processor = hf.AutoProcessor.from_pretrained(model)
    text, image = f"{processor.boi_token}What is this?", Image.radial_gradient("L").convert("RGB")
    inputs = processor(text=text, images=image, return_tensors="pt")
    engine = sglang.Engine(model_path=model, enable_multimodal=True)
    reply = engine.generate(text, {"temperature": 0, "max_new_tokens": 1}, image_data=[image], return_logprob=True)
    engine.shutdown()
    ((logprob, id, _),) = reply["meta_info"]["output_token_logprobs"]
    config = hf.AutoConfig.from_pretrained(model)
    config.vision_config.hidden_act = "quick_gelu"  # As SGLang has it, so that only the mask differs.
    theirs = hf.AutoModelForImageTextToText.from_pretrained(model, config=config, dtype="float32")
    asked = {"both ways": inputs, "causal": {name: inputs[name] for name in ("input_ids", "pixel_values")}}
    logits = {name: theirs(**given).logits[0, -1] for name, given in asked.items()}
    print("agrees with:", [name for name, row in logits.items() if abs(row.log_softmax(-1)[id] - logprob) < 5e-4])
