"""Cases on disk and on the pipe lose nothing."""

import json

import ml_dtypes
import numpy as np
import pytest
from helpers import ROOT, portproof
from safetensors.numpy import load_file
from verdicts.miniatures import port

from portproof.adapters.process.host.inprocess import _read
from portproof.adapters.process.protocol import wire
from portproof.adapters.process.worker.storage import identical
from portproof.conformance import known
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.files import casefile, exporting

STORED = ROOT / "tests" / "verdicts" / "format_1"
AWKWARD = {
    "payload": np.array([0x7FC00123, 0x80000000], np.uint32).view(np.float32),
    "zero": np.array([-0.0, 0.1], np.float16),
    "bfloat16": np.array([[1.5, 3e38]], ml_dtypes.bfloat16),
    "empty": np.zeros((0, 3), np.int32),
    "scalar": np.array(True),
    "large": np.arange(6000).reshape(2, -1)[:, ::2],
    "nested": [{"a": None, "b": [2**70, float("inf"), "é"]}],
}


@pytest.mark.parametrize("name", AWKWARD)
def test_a_value_comes_back_bit_for_bit(name):
    text = json.dumps(casefile.encode(AWKWARD[name]), allow_nan=False)
    assert identical(casefile.decode(json.loads(text)), AWKWARD[name])
    assert identical(_read(wire.encode(AWKWARD[name])), AWKWARD[name])


@pytest.mark.parametrize("name", registry.names())
def test_a_case_of_every_clause_can_be_saved(tmp_path, name):
    for clause in registry.op(name).clauses:
        for case in list(clause.cases.each("quick"))[:3]:
            path = casefile.save(tmp_path, casefile.Saved(clause, "default", "numpy", case))
            loaded = casefile.load(tmp_path / path)
            assert casefile.encode(loaded.case) == casefile.encode(case)
            assert (loaded.case.valid is None) == (case.valid is None)


def test_files_of_format_1_still_open(tmp_path):
    (entry,) = known.read(STORED / "known.toml").known
    assert entry.example["step_ids"].tolist() == [[[7, 8], [9, 10]]]
    wrong = port(tmp_path, "def backtrack_beams(step_ids, **rest): return step_ids")
    codes = [
        portproof("replay", STORED / "case.json", b, cwd=tmp_path).code for b in ("numpy", wrong)
    ]
    assert codes == [0, 1]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ('"format": 1', '"format": 2', "newer Portproof"),
        ('"arguments"', '"Arguments"', "did you mean 'arguments'"),
        ('"lengths"', '"length"', "did you mean 'lengths'"),
        ("follows-parents", "follows", "unknown clause"),
        ('"int32"', '"object"', "not supported"),
        ("[1, 2, 2]", "[5]", "reshape"),
        ('"data": [2]', '"data": [9]', "not valid input"),
        ("\n}", "", "Expecting"),
    ],
)
def test_a_mistake_in_a_case_is_named(tmp_path, old, new, words):
    (tmp_path / "case.json").write_text((STORED / "case.json").read_text().replace(old, new))
    with pytest.raises(UsageError, match=r"case\.json is not a saved case") as caught:
        casefile.load(tmp_path / "case.json")
    assert words in str(caught.value)


def with_tensors(value, tensors):
    if isinstance(value, dict) and "tensor" in value:
        return tensors[value["tensor"]]
    if isinstance(value, dict):
        return {key: with_tensors(item, tensors) for key, item in value.items()}
    return [with_tensors(item, tensors) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", ["salm_tokens", "embed_codes", "gather_tree", "merge_multimodal"])
def test_exported_results_are_right_for_the_exported_arguments(tmp_path, name):
    op = registry.op(name)
    exporting.export(op, "quick", tmp_path)
    described, stored = exporting.files(op, tmp_path)
    document = with_tensors(json.loads(described.read_text()), load_file(stored))
    answered = [case for case in document["cases"] if "expected" in case]
    assert 0 < len(answered) < len(document["cases"])
    for case in answered:
        op.compare(case["arguments"], op.read(case["expected"]))
        assert ("bounds" in case) == (op.bounds is not None)
    for sweep in document["sweeps"]:
        last = {name: int(axis[-1]) for name, axis in sweep["axes"].items()}
        assert sweep["expected"][-1] == op.reference(**last, **sweep["fixed"])


def test_export_replaces_nothing_unasked(tmp_path):
    command = ("export", "--op", "overlap_spans")
    codes = [portproof(*command, *more, cwd=tmp_path).code for more in ([], [], ["--force"])]
    assert codes == [0, 2, 0]
