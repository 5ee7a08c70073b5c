import io, os, wave
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
import numpy as np
from vllm.multimodal.media.audio import AudioMediaIO

file = io.BytesIO()
with wave.open(file, "wb") as clip:
    clip.setparams((2, 2, 16000, 0, "NONE", ""))
    clip.writeframes(np.tile(np.int16([16384, 16384, -16384, -16384]), 2048).tobytes())
samples, _ = AudioMediaIO(audio_backend="pyav").load_bytes(file.getvalue())
print(samples.shape[-1], abs(samples).max())
