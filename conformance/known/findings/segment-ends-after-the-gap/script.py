from types import SimpleNamespace as Part
from faster_whisper.transcribe import restore_speech_timestamps

speech = [{"start": 0, "end": 32_000}, {"start": 80_000, "end": 144_000}]
(segment,) = restore_speech_timestamps([Part(start=1.0, end=2.0, words=None)], speech, 16_000)
print(segment.start, segment.end)
