import os, sys
import sglang, transformers as hf
from PIL import Image

if __name__ == "__main__":
    model = os.environ.get("MODEL", "google/gemma-3-4b-it")
    processor = hf.AutoProcessor.from_pretrained(model)
    text, image = f"{processor.boi_token}What is this?", Image.radial_gradient("L").convert("RGB")
    inputs = processor(text=text, images=image, return_tensors="pt")
    engine = sglang.Engine(model_path=model, enable_multimodal=True)
    theirs = {}
    for activation in ("gelu_pytorch_tanh", "quick_gelu"):
        config = hf.AutoConfig.from_pretrained(model)
        config.vision_config.hidden_act = activation
        theirs[activation] = hf.AutoModelForImageTextToText.from_pretrained(model, config=config, dtype="float32").requires_grad_(False)
    if "--workaround" in sys.argv:
        rows = theirs["gelu_pytorch_tanh"].model.get_image_features(inputs.pixel_values).pooler_output
        image = {**inputs, "format": "precomputed_embedding", "feature": rows}
    prompt = {"input_ids": inputs.input_ids[0].tolist()} if "--workaround" in sys.argv else {"prompt": text}
    reply = engine.generate(**prompt, sampling_params={"temperature": 0, "max_new_tokens": 1}, image_data=[image], return_logprob=True)
    engine.shutdown()
    ((logprob, id, _),) = reply["meta_info"]["output_token_logprobs"]
    # With no token types transformers attends causally, as SGLang does unless its backend is Triton.
    logits = {name: one(input_ids=inputs.input_ids, pixel_values=inputs.pixel_values).logits[0, -1] for name, one in theirs.items()}
    print("agrees with:", [name for name, row in logits.items() if abs(row.log_softmax(-1)[id] - logprob) < 5e-4])
