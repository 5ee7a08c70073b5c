"""The length of Whisper's mel spectrogram."""

from __future__ import annotations

#: Samples from one mel frame to the next. Every audio family here uses 10 ms at 16 kHz.
HOP = 160
#: Whisper's feature extractor cuts a clip at 30 s.
MAX_SAMPLES = 480_000
ENCODER_ROWS = 1500


def whisper_frames(num_samples: int) -> int:
    """The mel frames that Whisper's feature extractor makes of a 16 kHz clip, with padding off.

    The answer is `min(num_samples, 480000) // 160`: the clip is cut at 30 s, and a last, partial
    hop makes no frame. `num_samples` is at least 201, since the extractor reflects 200 samples at
    each end.

    The encoder sees every clip padded to 30 s, so it always yields 1,500 rows. A backend may show
    that number as `whisper_frames_rows(num_samples)`.
    """
    return min(num_samples, MAX_SAMPLES) // HOP
