import numpy as np
from vllm.config import SpeechToTextConfig
from vllm.multimodal.audio import split_audio

server = SpeechToTextConfig()  # Whisper's settings: 30 s, searched over 1 s in windows of 100 ms.
sizes = server.max_audio_clip_s, server.overlap_chunk_second, server.min_energy_split_window_size
audio = np.ones(480_001, np.float32)
audio[478_400:480_000] = 0
print(len(split_audio(audio, 16_000, *sizes)[0]))
