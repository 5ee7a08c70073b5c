import os, sys, tempfile
import numpy as np, sglang, soundfile, transformers as hf

if __name__ == "__main__":
    model = os.environ.get("MODEL", "Qwen/Qwen2-Audio-7B-Instruct")
    prompt = "<|audio_bos|><|AUDIO|><|audio_eos|>What is this?"
    clip = 0.3 * np.sin(0.2 * np.arange(2 * 16_000, dtype=np.float32))
    if "--workaround" in sys.argv:
        clip = np.pad(clip, (0, 30 * 16_000 - len(clip)))
    engine = sglang.Engine(model_path=model)
    with tempfile.NamedTemporaryFile(suffix=".wav") as file:
        soundfile.write(file.name, clip, 16_000, "FLOAT")
        reply = engine.generate(prompt, {"temperature": 0, "max_new_tokens": 1}, audio_data=[file.name], return_logprob=True)
    engine.shutdown()
    ((logprob, id, _),) = reply["meta_info"]["output_token_logprobs"]
    inputs = hf.AutoProcessor.from_pretrained(model)(text=prompt, audio=clip, sampling_rate=16_000, return_tensors="pt")
    theirs = hf.Qwen2AudioForConditionalGeneration.from_pretrained(model, dtype="float32")(**inputs).logits[0, -1].log_softmax(-1)
    print(logprob, theirs[id].item())
    print("same logprob as transformers:", abs(logprob - theirs[id].item()) < 0.05)
