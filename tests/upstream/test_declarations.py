"""What can be checked of the upstream backends without their wheels."""

import pytest
from helpers import ROOT

from portproof.adapters.backend import bundled
from portproof.conformance import registry

BACKENDS = ["vllm", "transformers", "faster-whisper", "moshi", "openvino"]


@pytest.mark.parametrize("name", BACKENDS)
def test_each_entry_is_of_an_op_and_in_the_docs(name):
    lines = (ROOT / "docs" / "backends.md").read_text("utf-8").splitlines()
    for entry in bundled(name).entries:
        assert entry.facet in {"", "many", *(c.facet for c in registry.op(entry.op).clauses)}
        row, symbol = f"| `{entry.op}` | `{entry.name}` |", entry.symbols[0].partition(":")[2]
        assert any(row in line and f"{symbol}`" in line for line in lines), (row, symbol)


@pytest.mark.parametrize("name", BACKENDS)
def test_a_version_is_pinned_as_asked(name):
    pins = bundled(name).pins("1.2.3")
    assert f"{name}==1.2.3" in [*pins.requirements, *pins.without_deps]


def test_omni_comes_only_with_its_own_release_of_vllm():
    default, later = (" ".join(bundled("vllm").pins(v).requirements) for v in (None, "0.33.0"))
    assert "vllm-omni==0.30.0" in default and "nemo" in default
    assert "omni" not in later and "nemo" in later
