"""What the adapter does with `tensorrt_llm.LLM`'s settings, on a small tree of the test's own.

tests/history/test_tensorrt_llm_trees.py holds the same calls against the real signatures.
"""

from types import SimpleNamespace

import pytest

from portproof.adapters.tensorrt_llm import generation

API = """
KvCacheConfig = dict
class TorchLlmArgs:
    model_fields = {"FIELD": None}
"""


@pytest.mark.parametrize(
    ("field", "value"), [("enable_trtllm_sampler", True), ("sampler_type", "TRTLLMSampler")]
)
def test_beams_go_through_the_cpp_decoder_under_either_of_its_names(imported, field, value):
    imported({"llmapi.py": API.replace("FIELD", field)})
    greedy, wide = (generation.settings("llava_next", width) for width in (1, 3))
    assert {name: wide[name] for name in wide.keys() - greedy.keys()} == {
        field: value,
        "max_beam_width": 3,
        "disable_overlap_scheduler": True,
    }


def test_each_token_gets_its_own_logprob(monkeypatch):
    def step(table):
        return {id: SimpleNamespace(logprob=value) for id, value in table.items()}

    output = SimpleNamespace(token_ids=[7, 2], logprobs=[step({1: -9, 7: -1}), step({2: -3})])
    monkeypatch.setattr(generation, "_outputs", lambda *arguments: [[output]])
    assert generation.generate([[]], 2) == [([7, 2], [-1, -3])]
