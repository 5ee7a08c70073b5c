"""A sanitizer's finding fails the run, however its worker ends. The sanitizer here is a mock."""

import sys

import pytest
from helpers import check, portproof
from verdicts.miniatures import port, spans_after

from portproof.adapters.process.protocol.messages import Key, Trouble
from portproof.conformance.verdicts.options import Options

#: Like compute-sanitizer, it exits as its target did unless that succeeded.
SANITIZER = """\
import os, subprocess, sys
style, status = sys.argv[1], subprocess.run(sys.argv[2:], close_fds=False).returncode
found = int(os.path.exists(os.path.join(os.path.dirname(__file__), "race")))
if style == "summary":
    print(f"========= RACECHECK SUMMARY: {found} hazard displayed ({found} error, 0 warnings)")
sys.exit(abs(status) or found * (style == "status"))
"""
RACE = "open(os.path.join(os.path.dirname(__file__), 'race'), 'w')"
FATAL = "from portproof.adapters.signals import Fault; raise Fault('CUDA error', fatal=True)"
CASE = {"num_samples": 5, "chunk_samples": 2, "min_tail_samples": 0}


def wrapper(folder, style):
    (folder / "sanitizer.py").write_text(SANITIZER)
    return f"{sys.executable} {folder / 'sanitizer.py'} {style}"


@pytest.mark.parametrize(
    ("style", "statements", "findings"),
    [
        ("summary", "pass", []),
        ("summary", RACE, [True]),
        ("summary", "os.abort()", []),
        ("summary", f"{RACE}; os.abort()", [True]),
        ("summary", f"{RACE}; time.sleep(600)", [True]),
        ("status", "pass", []),
        ("status", RACE, [True]),
        ("status", f"{RACE}; {FATAL}", [True]),
        ("status", "os.abort()", [False]),
        ("status", "print('========= Invalid __global__ write of size 4'); os.abort()", [True]),
    ],
)
def test_the_wrapper_is_heard_however_the_worker_ends(tmp_path, style, statements, findings):
    options = Options(wrapper=wrapper(tmp_path, style), timeout=2 if "sleep" in statements else 60)
    with options.session(str(port(tmp_path, spans_after(statements)))) as session:
        try:
            session.call(Key("chunk_spans"), CASE)
        except Trouble:
            assert not session.running
    assert [complaint.is_finding for complaint in session.complaints] == findings


def test_a_sanitizer_that_can_report_in_no_way_gives_no_verdict(tmp_path):
    silent = tmp_path / "compute-sanitizer"
    silent.write_text('#!/bin/sh\nexec "$@"\n')
    silent.chmod(0o755)
    with Options(wrapper=str(silent)).session("numpy") as session:
        session.call(Key("chunk_spans"), CASE)
    (complaint,) = session.complaints
    assert (complaint.is_finding, "printed no summary" in complaint.text) == (False, True)


def test_an_excused_crash_does_not_hide_a_race(tmp_path):
    (tmp_path / "known.toml").write_text(
        'format = 1\n[[known]]\nclause = "chunk_spans.refuses-bad-sizes"\nreason = "aborts"\n'
        'kind = "crashed"\n'
    )
    source = spans_after(f"{RACE}\nif case['chunk_samples'] < 1: os.abort()")
    flags = ["--clause=chunk_spans.empty-clip", "--clause=chunk_spans.refuses-bad-sizes"]
    flags += ["--known=known.toml", "--wrapper", wrapper(tmp_path, "summary")]
    ran = check(port(tmp_path, source), *flags, cwd=tmp_path)
    assert (ran.code, ran.row("refuses-bad-sizes")["verdict"]) == (1, "known"), ran.text
    assert "RACECHECK SUMMARY: 1 hazard" in ran.text
    report = portproof("report", ran.out, "--out", "site", "--exit-code", cwd=tmp_path)
    assert report.code == 1
    for name in ("index.html", "summary.md", "junit.xml"):
        assert "RACECHECK SUMMARY" in (tmp_path / "site" / name).read_text()
