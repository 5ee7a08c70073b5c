"""A wrong answer inside a finding's region fails the run, on the released wheels."""

import sys

import pytest
from helpers import ROOT, Ran, run

from portproof.adapters import backend as backends
from portproof.conformance.known.catalogue import backend_of, bundled

pytestmark = pytest.mark.upstream

FINDINGS, KNOWN = bundled()


def is_in_the_default_release(finding):
    pins = backends.bundled(backend_of(finding)).pins
    return any(pins(version) == pins(None) for version in finding.seen_in)


def planted(names, folder, models=()):
    """Checks the clauses of these backends' findings, and requires each to be broken."""
    shown = {
        (finding.id, backend_of(finding))
        for finding in FINDINGS
        if backend_of(finding) in names and is_in_the_default_release(finding)
    }
    entries = [
        (known, model)
        for known in KNOWN
        for model in models or [None]
        if (known.finding, known.backend) in shown
        and (model in known.models and known.op.endswith("_tokens") if model else not known.models)
    ]
    clauses = [f"--clause={clause}" for clause in sorted({known.clause for known, _ in entries})]
    clauses += [f"--model={model}" for model in models]
    command = [sys.executable, ROOT / "tests" / "planting.py", "check", *names, *clauses]
    done = run(
        [*command, "--device", "cpu", "--no-shrink", "--jobs", "1", "--out", folder / "out"], folder
    )
    ran = Ran(done.code, done.text, folder / "out")
    assert entries and ran.with_verdict("error") == [], ran.text
    for known, model in entries:
        rows = [
            row
            for row in ran.rows
            if (row["backend"], row["clause"]) == (known.backend, known.clause)
            and known.entry in (None, row["entry"])
            and row.get("model") == model
            and row["cases"]
        ]
        # The breach of a `should` clause is a warning, whatever the answer.
        assert rows and {row["verdict"] for row in rows} <= {"fail", "warn"}, known.finding
    return ran


@pytest.mark.parametrize("names", ["vllm vllm-omni nemo", "sglang", "transformers"])
def test_it_exits_1(names, tmp_path):
    assert planted(names.split(), tmp_path).code == 1


@pytest.mark.parametrize(
    ("name", "models"),
    [("vllm", ["lfm2_vl", "qwen3_asr"]), ("transformers", ["mistral3", "idefics2"])],
)
def test_it_exits_1_for_a_model(name, models, tmp_path):
    assert planted([name], tmp_path, models).code == 1


def test_bad_input_that_is_answered_in_another_way_is_a_warning(tmp_path):
    ran = planted(["moshi"], tmp_path)
    assert ran.with_verdict("warn") == ["embed_codes.refuses-bad-ids"]
