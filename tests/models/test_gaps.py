"""Only a declared gap makes a model's entry `unsupported`. Any other exception is an `error`."""

import pytest

from portproof.adapters.huggingface import building
from portproof.adapters.huggingface.entries import Current
from portproof.adapters.huggingface.gaps import Gap
from portproof.adapters.signals import CannotCheck, NotOffered

GAPS = [Gap("other gemma*", "needs timm", "its tower is timm's")]


@pytest.mark.parametrize(
    ("family", "raised", "outcome", "said"),
    [
        ("gemma3n", ImportError("it needs timm"), NotOffered, "its tower is timm's"),
        ("gemma3n", IndexError("out of range"), CannotCheck, "IndexError: out of range"),
        ("qwen2_vl", ImportError("it needs timm"), CannotCheck, "needs timm"),
        ("qwen2_vl", NotOffered("no such architecture"), NotOffered, "no such architecture"),
    ],
)
def test_an_exception_while_a_model_is_built(monkeypatch, family, raised, outcome, said):
    def build(model):
        raise raised

    monkeypatch.setattr(building, "quieten", lambda: None)
    current = Current(build, GAPS)
    current.use({"name": family, "model_type": family})
    for _ in range(2):
        with pytest.raises(outcome, match=said):
            current.get()
