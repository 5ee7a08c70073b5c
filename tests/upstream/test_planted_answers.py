"""A wrong answer inside a finding's region fails the run, on the released wheels."""

import sys
from fnmatch import fnmatch

import pytest
from helpers import ROOT, Ran, run

from portproof.conformance.known.catalogue import bundled
from portproof.versions import in_range

pytestmark = pytest.mark.upstream

FINDINGS, KNOWN = bundled()
SEEN_IN = {finding.id: finding.seen_in for finding in FINDINGS}


def planted(backend, releases, folder, models=()):
    """Checks the clauses of the backend's findings in these releases, and requires each broken."""
    entries = [
        (known, model)
        for known in KNOWN
        for model in models or [None]
        if known.backend == backend.partition("==")[0]
        and (any(fnmatch(model, name) for name in known.models) if model else not known.models)
        and any(v in SEEN_IN[known.finding] and in_range(v, known.versions or "") for v in releases)
    ]
    clauses = [f"--clause={clause}" for clause in sorted({known.clause for known, _ in entries})]
    clauses += [f"--model={model}" for model in models]
    command = [sys.executable, ROOT / "tests" / "planting.py", "check", backend, *clauses]
    done = run(
        [*command, "--device", "cpu", "--no-shrink", "--jobs", "1", "--out", folder / "out"], folder
    )
    ran = Ran(done.code, done.text, folder / "out")
    assert entries and ran.with_verdict("error") == [], ran.text
    for known, model in entries:
        rows = [
            row
            for row in ran.rows
            if row["clause"] == known.clause
            and known.entry in (None, row["entry"])
            and row.get("model") == model
            and row["cases"]
        ]
        # The breach of a `should` clause is a warning, whatever the answer.
        assert rows and {row["verdict"] for row in rows} <= {"fail", "warn"}, known.finding
    return ran


@pytest.mark.parametrize(
    ("backend", "releases"),
    [("vllm", ["0.30.0", "3.0.0"]), ("sglang", ["0.5.23"]), ("transformers", ["5.27.1"])],
)
def test_it_exits_1(backend, releases, tmp_path):
    assert planted(backend, releases, tmp_path).code == 1


@pytest.mark.parametrize(
    ("backend", "release", "models"),
    [
        ("vllm", "0.30.0", ["mistral3", "lfm2_vl", "qwen3_asr"]),
        ("transformers", "5.27.1", ["mistral3", "idefics2"]),
    ],
)
def test_it_exits_1_for_a_model(backend, release, models, tmp_path):
    assert planted(backend, [release], tmp_path, models).code == 1


def test_bad_input_that_is_answered_in_another_way_is_a_warning(tmp_path):
    ran = planted("moshi", ["0.2.13"], tmp_path)
    assert ran.with_verdict("warn") == ["embed_codes.refuses-bad-ids"]
