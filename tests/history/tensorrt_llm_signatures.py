"""Holds the adapter's calls of `tensorrt_llm.LLM` against a tree's own classes. No engine runs.

python tensorrt_llm_signatures.py TREE CHECKPOINT
"""

import inspect
import json
import sys
from pathlib import Path
from unittest import mock

from PIL import Image

from portproof.adapters.backend import bundled, resolve
from portproof.adapters.tensorrt_llm import generation

tree, checkpoint = sys.argv[1:]
backend = bundled("tensorrt-llm")
backend.start("cpu", tree)
model_type = json.loads(Path(checkpoint, "config.json").read_text())["model_type"]
backend.use_model({"name": model_type, "model_type": model_type, "checkpoint": checkpoint})

LLM, Args = resolve("tensorrt_llm:LLM"), resolve("tensorrt_llm:TorchLlmArgs")
Output = resolve("tensorrt_llm.executor.result:CompletionOutput")
Logprob = resolve("tensorrt_llm.executor.result:Logprob")
engines = []


def start(folder, **settings):
    """`LLM` takes any keyword, and then refuses those that its arguments' class lacks."""
    inspect.signature(LLM).bind(folder, **settings)
    assert settings.keys() <= Args.model_fields.keys()
    for name, value in settings.items():
        resolve("pydantic:TypeAdapter")(Args.model_fields[name].annotation).validate_python(value)
    engines.append(mock.create_autospec(LLM, instance=True))
    engines[-1].generate.side_effect = lambda inputs, sampling, **options: [
        answer(prompt, each, settings) for prompt, each in zip(inputs, sampling, strict=True)
    ]
    return engines[-1]


def answer(prompt, sampling, settings):
    assert prompt.keys() <= resolve("tensorrt_llm.inputs:TextPrompt").__annotations__.keys()
    assert len(prompt["multi_modal_data"]["image"]) == 1
    assert sampling.best_of == settings.get("max_beam_width", 1)
    assert sampling._greedy_decoding != sampling.use_beam_search and sampling.ignore_eos
    assert settings.get("enable_trtllm_sampler", False) == sampling.use_beam_search
    outputs = [
        Output(n, token_ids=[n], logprobs=[{n: Logprob(-0.5)}], cumulative_logprob=-n)
        for n in range(sampling.n)
    ]
    return mock.Mock(resolve("tensorrt_llm.llmapi:RequestOutput"), outputs=outputs)


Image.new("RGB", (60, 40)).save("picture.png")
messages = [{"role": "user", "content": [{"type": "image", "path": "picture.png"}]}]
with mock.patch("tensorrt_llm.LLM", start):
    assert generation.generate([messages] * 2, 1) == [([0], [-0.5])] * 2
    assert generation.beams(messages, 1, 2) == [([0], 0), ([1], -1)]
assert [engine.shutdown.call_count for engine in engines] == [1, 0]
print("the calls fit")
