import os, signal, sys, tempfile
import numpy as np, sglang, soundfile

if __name__ == "__main__":
    engine = sglang.Engine(model_path=os.environ.get("MODEL", "Qwen/Qwen2-Audio-7B-Instruct"))
    engine.flush_cache()
    # When its scheduler dies, SGLang kills this process too. This lets it say so first.
    engine.loop.add_signal_handler(signal.SIGQUIT, engine.loop.stop)
    clips = [0.3 * np.sin(pitch * np.arange(16_000)) for pitch in (0.1, 0.2)]
    if "--workaround" in sys.argv:
        clips = [np.concatenate(clips)]
    with tempfile.TemporaryDirectory() as folder:
        files = [f"{folder}/{number}.wav" for number in range(len(clips))]
        for file, clip in zip(files, clips):
            soundfile.write(file, clip, 16_000)
        prompt = "<|audio_bos|><|AUDIO|><|audio_eos|>" * len(files) + "What do you hear?"
        try:
            engine.generate(prompt, {"max_new_tokens": 1}, audio_data=files)
            outcome = "answered"
        except RuntimeError as error:
            outcome = "the engine ended" if "Event loop stopped" in str(error) else error
    engine.shutdown()
    print(outcome)
