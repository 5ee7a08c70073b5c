import pytest

from portproof.adapters.process.host.target import parse_target
from portproof.conformance.errors import UsageError
from portproof.conformance.models.engine_args import parsed, require_a_taker
from portproof.conformance.verdicts.options import Options


def test_settings_are_read_as_a_server_takes_them():
    assert parsed(
        [
            "--max-num-batched-tokens=2048",
            "dtype=bfloat16",
            "enable_prefix_caching=False",
            'mm_processor_kwargs={"size": {"shortest_edge": 4}}',
            "mm-processor-kwargs.size.longest_edge=9",
        ]
    ) == {
        "max_num_batched_tokens": 2048,
        "dtype": "bfloat16",
        "enable_prefix_caching": False,
        "mm_processor_kwargs": {"size": {"shortest_edge": 4, "longest_edge": 9}},
    }


@pytest.mark.parametrize(
    "text", ["block_size", "=1", "a=", "a..b=1", "a={'b': 1}", "mm_processor_kwargs=3"]
)
def test_a_malformed_one_is_refused(text):
    with pytest.raises(UsageError, match="--engine-arg"):
        parsed([text])


def test_a_secret_is_refused_and_not_repeated():
    with pytest.raises(UsageError, match="needs no secret") as raised:
        parsed(["hf-token=abc123"])
    assert "abc123" not in str(raised.value)


def test_a_setting_must_reach_an_engine():
    def check(backend, text, models=("llava",)):
        require_a_taker(Options(engine_args=[text], models=models), [parse_target(backend)])

    check("vllm", "block_size=32")
    check("transformers", "mm_processor_kwargs.do_resize=false")
    with pytest.raises(UsageError, match="block_size is for vllm"):
        check("transformers", "block_size=32")
    with pytest.raises(UsageError, match="needs --model"):
        check("vllm", "block_size=32", ())


def test_a_replay_gets_the_same_settings():
    assert Options(engine_args=["a=1"]).backend_flags() == ["--engine-arg", "a=1"]
