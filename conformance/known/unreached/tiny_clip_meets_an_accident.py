"""The caller gets a `RuntimeError`, `IndexError` or `AssertionError` from deep in torch, which a
server cannot tell from a fault of its own.
"""

from __future__ import annotations

from portproof.conformance.known import Known
from portproof.reports.format.finding import Finding

FAMILIES = [
    "granite_speech", "granite_speech_plus", "gemma4", "embedding_gemma2", "phi4_multimodal",
    "qwen3_omni_moe", "fun_asr_nano", "moss_transcribe_diarize", "omniasr", "lighton_ocr",
]  # fmt: skip
FINDING = Finding(
    "tiny-clip-meets-an-accident",
    "An input smaller than one window or patch meets an unrelated exception",
    "transformers",
    grade="invalid-input",
    model="Granite Speech, Gemma 4, Phi-4 and others",
    model_types=FAMILIES,
)


KNOWN = [
    Known(
        "audio_tokens.answers-or-refuses",
        models=FAMILIES,
        case={"num_samples": 1},
        region=lambda num_samples: num_samples < 400,
        kind="raised",
        symptom=lambda message: any(
            words in message
            for words in (
                "Padding size",
                "invalid slice",
                "Kernel size",
                "maximum size for tensor",
                "choose a window size",
                "tuple index out",
            )
        ),
        sometimes=True,
    ),
    Known(
        "image_tokens.answers-or-refuses",
        entry="encoder",
        models=["lighton_ocr"],
        case={"height": 3, "width": 3},
        region=lambda height, width: (
            min(height, width) <= 14 or max(height, width) >= 100 * min(height, width)
        ),
        kind="raised",
        symptom=lambda message: "Given input with spatial size" in message,
    ),
]
