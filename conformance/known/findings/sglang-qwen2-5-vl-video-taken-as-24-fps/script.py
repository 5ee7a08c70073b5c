import os, sys, tempfile
import numpy as np, sglang

if __name__ == "__main__":
    model = os.environ.get("MODEL", "Qwen/Qwen2.5-VL-3B-Instruct")
    engine = sglang.Engine(model_path=model, enable_token_space_processor="--workaround" in sys.argv)
    frames = np.random.default_rng(0).integers(16, 235, (4, 3, 280, 420), dtype=np.uint8)
    logprobs = []
    for rate in ("2:1", "1:4"):  # The four frames last 2 s, and then 16 s.
        with tempfile.NamedTemporaryFile(suffix=".y4m", buffering=0) as file:
            file.write(f"YUV4MPEG2 W420 H280 F{rate} Ip C444\n".encode())
            file.write(b"".join(b"FRAME\n" + frame.tobytes() for frame in frames))
            engine.flush_cache()
            prompt = "<|vision_start|><|video_pad|><|vision_end|>How long is this?"
            reply = engine.generate(prompt, {"temperature": 0, "max_new_tokens": 1}, video_data=[file.name], return_logprob=True)
        logprobs.append(reply["meta_info"]["output_token_logprobs"][0][0])
    engine.shutdown()
    print(logprobs)
    print("the length of the video changes the answer:", abs(logprobs[0] - logprobs[1]) > 1e-5)
