from __future__ import annotations

from dataclasses import replace

from portproof.conformance.known.causes.engines import in_the_model

#: Its frames need no resize, so that its values are right.
_VIDEO = {"type": "video", "path": "media/video-112x56-4f-2fps-0.mp4"}
_CASE = {"requests": [[{"role": "user", "content": [_VIDEO]}]], "new_tokens": 2}

KNOWN = [replace(in_the_model("qwen2_5_vl", "video"), case=_CASE)]
