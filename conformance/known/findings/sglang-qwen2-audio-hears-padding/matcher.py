from __future__ import annotations

from portproof.conformance.known.causes.engines import in_the_model

KNOWN = [in_the_model("qwen2_audio", "audio")]
