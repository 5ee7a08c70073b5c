from __future__ import annotations

from portproof.conformance.known.causes.batches import reads_padding

KNOWN = [reads_padding("fun_asr_nano")]
