"""Files from when `vllm` also ran vLLM-Omni and NeMo. Commit 8e97351 wrote those in one_vllm/,
where only the paths of the machine have been changed. Never write them again."""

import json
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from helpers import holds
from report_samples import report

from portproof.adapters.backend import bundled
from portproof.adapters.process.protocol.messages import Key
from portproof.conformance import known
from portproof.conformance.cli import replay
from portproof.conformance.files import casefile
from portproof.reports.format.renamed import backend_now
from portproof.reports.scores import diff, matrix, stacks
from portproof.reports.store import read_run, to_json

STORED = Path(__file__).with_name("one_vllm")
RUN = read_run(STORED / "run")
BACKENDS = {bundled(name).package: name for name in ("vllm", "vllm-omni", "nemo")}


def as_today(*packages):
    """The same verdicts, from a run that names a backend for each of these packages."""
    (old,) = RUN.backends
    records = [
        replace(old, name=BACKENDS[p], family=BACKENDS[p], packages={p: old.packages[p]})
        for p in packages
    ]
    rows = [replace(r, backend=BACKENDS[r.package]) for r in RUN.results if r.package in packages]
    return replace(RUN, backends=records, results=rows)


def test_the_run_opens_whole():
    assert holds(to_json(RUN), json.loads((STORED / "run" / "results.json").read_text()))


def test_each_package_answers_for_its_own_ops():
    releases = [stack.releases[0] for stack in stacks.build(matrix.build([RUN]))]
    assert {r.label: {row.op for row in r.rows if row.cases} for r in releases} == {
        "vllm 0.30.0": {"beam_step"},
        "vllm-omni 0.30.0": {"embed_codes", "undelay_codes"},
        "nemo-toolkit 3.0.0": {"chunk_spans", "conformer_tokens"},
    }
    assert [r.name for r in releases if r.unexplained] == ["nemo-toolkit"]
    assert "nemo-toolkit 3.0.0" in report(RUN)["index.html"]


def test_it_compares_equal_with_a_run_of_the_three_backends():
    found = diff.compare([RUN], [as_today(*BACKENDS)])
    assert (found.changes, found.unchanged) == ([], len(RUN.results))


def test_a_run_of_vllm_alone_has_stopped_checking_the_others():
    found = diff.compare([RUN], [as_today("vllm")])
    assert {change.backend for change in found.of("stopped")} == {"vllm-omni", "nemo"}


def test_a_known_failure_goes_with_its_op():
    def concerned(entry, name):
        offer = SimpleNamespace(key=Key(entry.op, entry.entry), package=bundled(name).package)
        return entry.concerns(name, SimpleNamespace(family=name, packages={}), offer)

    others = ("nemo", "vllm-omni", "moshi", "transformers")
    entries = known.read(STORED / "known.toml").known
    assert {one.op: [name for name in others if concerned(one, name)] for one in entries} == {
        "chunk_spans": ["nemo"],
        "embed_codes": ["vllm-omni"],
        "conformer_tokens": ["nemo"],
    }


def test_a_saved_case_is_replayed_on_the_backend_that_has_its_op():
    (case,) = STORED.glob("cases/conformer_tokens*-fe5c846f.json")
    assert replay._saved_backend(casefile.load(case)) == "nemo"


@pytest.mark.parametrize(
    ("stored", "op", "now"),
    [
        ("vllm==0.33.0@/env/bin/python", "salm_tokens", "nemo@/env/bin/python"),
        ("vllm==0.33.0", "beam_score", "vllm==0.33.0"),
        ("vllm_port.py", "salm_tokens", "vllm_port.py"),
    ],
)
def test_only_vllm_and_only_those_ops_are_read_anew(stored, op, now):
    assert backend_now(stored, op) == now
