from __future__ import annotations

from portproof.conformance.known.causes.batches import reads_padding

KNOWN = [reads_padding("granite_speech", "granite_speech_plus")]
