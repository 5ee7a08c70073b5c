import base64, io, os, sys, wave
os.environ["VLLM_LOGGING_LEVEL"] = "ERROR"
os.environ["VLLM_ENABLE_V1_MULTIPROCESSING"] = "0"
import numpy as np
from vllm import LLM, SamplingParams

file = io.BytesIO()
with wave.open(file, "wb") as clip:  # 2 s of 16-bit stereo.
    clip.setparams((2, 2, 16_000, 0, "NONE", ""))
    clip.writeframes((16_384 * np.sin(np.arange(32_000) / 9)).astype(np.int16).repeat(2).tobytes())
part = {"type": "input_audio", "input_audio": {"data": base64.b64encode(file.getvalue()).decode(), "format": "wav"}}
options = {} if "--workaround" in sys.argv else {"audio": {"audio_backend": "pyav"}}
llm = LLM(os.environ.get("MODEL", "Qwen/Qwen3-ASR-0.6B-hf"), media_io_kwargs=options)
(output,) = llm.chat([{"role": "user", "content": [part]}], SamplingParams(temperature=0, max_tokens=1))
pads = output.prompt_token_ids.count(llm.get_tokenizer().convert_tokens_to_ids("<|audio_pad|>"))
print("the model hears", pads / 13, "s")  # A second is 13 tokens.
