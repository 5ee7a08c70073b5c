import asyncio
from unittest.mock import Mock
from vllm import CompletionOutput, RequestOutput
from vllm.entrypoints.generate.beam_search.online import BeamSearchOnlineMixin
from vllm.logprobs import Logprob
from vllm.sampling_params import BeamSearchParams

# The server's own beam search. The engine, which needs a GPU, is scripted; 0 is the end id.
# [1, 0] has a log-prob of -2.1 over two tokens, and [1, 2, 3, 4] has -2.8 over four.
NEXT = {9: {1: -0.7}, 1: {0: -1.4, 2: -0.7}, 2: {3: -0.7}, 3: {4: -0.7}}

async def generate(prompt, *_, **__):
    step = {id: Logprob(p) for id, p in NEXT[prompt["prompt_token_ids"][-1]].items()}
    yield RequestOutput("", None, [], None, [CompletionOutput(0, "", [], 0, [step])], True)

async def main():
    server = BeamSearchOnlineMixin()
    server.renderer, server.engine_client = Mock(), Mock(generate=generate)
    server.renderer.get_tokenizer().eos_token_id = 0
    server.engine_client.input_processor.generation_config_fields = {}
    for length in (1, 100):
        prompt = {"type": "token", "prompt_token_ids": [9] * length}
        async for result in server.beam_search(prompt, "", BeamSearchParams(2, max_tokens=4)):
            print("prompt of", length, "best:", result.outputs[0].token_ids)

asyncio.run(main())
