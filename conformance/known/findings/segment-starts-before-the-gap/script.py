from types import SimpleNamespace as Part
from faster_whisper.transcribe import restore_speech_timestamps

speech = [{"start": 0, "end": 257_280}, {"start": 960_000, "end": 1_040_000}]
(segment,) = restore_speech_timestamps([Part(start=16.08, end=18.0, words=None)], speech, 16_000)
print(segment.start, segment.end)
