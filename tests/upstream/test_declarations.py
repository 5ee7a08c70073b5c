"""What can be checked of the upstream backends without their wheels."""

from fnmatch import fnmatch

import pytest
from helpers import ROOT
from packaging.requirements import Requirement

from portproof.adapters.backend import EVERY_ADAPTER_SUPPLIES, bundled, offered_instead
from portproof.conformance.cli import catalogue
from portproof.conformance.discovery import registry

BACKENDS = [
    "vllm",
    "vllm-omni",
    "nemo",
    "sglang",
    "transformers",
    "faster-whisper",
    "moshi",
    "openvino",
]


@pytest.mark.parametrize("name", BACKENDS)
def test_each_entry_is_of_an_op(name):
    for entry in bundled(name).entries:
        op = registry.op(entry.op)
        helping = {"real", "context", "dtype"} if op.name in registry.MODEL_OPS else {"many"}
        assert entry.facet in {"", *helping, *(clause.facet for clause in op.clauses)}


def test_the_table_of_entries_is_current():
    """To renew it: portproof list --entries > docs/entries.md"""
    assert (ROOT / "docs" / "entries.md").read_text("utf-8") == catalogue.entries_as_markdown()


@pytest.mark.parametrize("name", BACKENDS)
def test_a_version_is_pinned_as_asked(name):
    pins = bundled(name).pins("1.2.3")
    pinned = {
        (r.name, str(r.specifier))
        for r in map(Requirement, [*pins.requirements, *pins.without_deps])
    }
    assert (bundled(name).package, "==1.2.3") in pinned


def test_vllm_comes_alone_and_omni_with_its_own_release_of_it():
    assert bundled("vllm").pins("0.30.0").requirements == ["vllm[audio]==0.30.0", "num2words"]
    assert bundled("vllm-omni").pins("0.28.1").requirements == ["vllm==0.28.0", "vllm-omni==0.28.1"]


def test_asking_vllm_for_a_plugins_op_names_the_backend():
    assert offered_instead("vllm", "salm_tokens") == "; the nemo backend does"
    assert offered_instead("vllm", "embed_codes") == "; the vllm-omni backend does"
    assert offered_instead("vllm", "gather_tree") == offered_instead(None, "salm_tokens") == ""


def entries(name, op, entry="*"):
    found = [e for e in bundled(name).entries if e.op == op and fnmatch(e.name, entry)]
    assert found
    return found


@pytest.mark.parametrize("name", BACKENDS)
def test_what_an_entry_supplies_names_clauses_of_its_op(name):
    for entry in bundled(name).entries:
        clauses = [clause.name for clause in registry.op(entry.op).clauses]
        layouts = set() if registry.op(entry.op).takes_arrays else {"takes-*-inputs"}
        for pattern in entry.supplies.keys() - EVERY_ADAPTER_SUPPLIES.keys() - layouts:
            assert any(fnmatch(clause, pattern) for clause in clauses), (entry.op, pattern)


@pytest.mark.parametrize(
    ("name", "op", "entry", "clause"),
    [
        ("transformers", "merge_multimodal", "qwen-omni", "replays-in-a-graph"),
        ("transformers", "beam_score", "*", "ignores-batch-neighbours"),
        ("vllm", "beam_score", "*", "takes-strided-inputs"),
        ("vllm", "merge_multimodal", "*", "leaves-inputs-unchanged"),
        ("vllm", "accept_draft_ids", "*", "takes-misaligned-inputs"),
        ("vllm", "gemma3_image_tokens", "estimator", "ignores-batch-neighbours"),
        ("moshi", "load_code_tables", "*", "says-which-were-loaded"),
        ("openvino", "backtrack_beams", "*", "leaves-inputs-unchanged"),
    ],
)
def test_a_clause_that_would_grade_the_adapter_is_declared(name, op, entry, clause):
    for found in entries(name, op, entry):
        assert any(fnmatch(clause, pattern) for pattern in found.supplies)


@pytest.mark.parametrize(
    ("name", "op", "entry", "taken", "left_out"),
    [
        ("transformers", "whisper_frames", "*", 600 * 16_000, 2**31),
        ("transformers", "qwen2_audio_tokens", "*", 600 * 16_000, 2**31),
        ("transformers", "qwen3_audio_tokens", "*", 600 * 16_000, 2**31),
        ("vllm", "qwen2_audio_tokens", "*", 600 * 16_000, 2**31),
        ("transformers", "llava_next_image_tokens", "processor", (3024, 4032), (9000, 9000)),
        ("vllm", "gemma3_image_tokens", "processor", (3024, 4032), (9000, 9000)),
    ],
)
def test_a_size_that_portproof_leaves_out_is_not_declined(name, op, entry, taken, left_out):
    for found in entries(name, op, entry):
        small, large = ({"num_samples": size, "sizes": [size]} for size in (taken, left_out))
        assert found.unsupported is None
        assert found.cap(small) is None and "at most" in found.cap(large)
