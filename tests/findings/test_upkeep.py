"""Looking for findings in a release, and recording what was seen."""

import sys
from contextlib import closing
from dataclasses import replace

import pytest
from helpers import write_port

from portproof.adapters.signals import CannotCheck
from portproof.conformance.errors import UsageError
from portproof.conformance.known import Known, record
from portproof.conformance.known.record import History
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.upkeep import cases, newest, recording, scripts
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.finding import Finding

ONE = Finding("one", "A title", prints="3")
PORT = """
def whisper_frames(num_samples):
    return min(num_samples, 480_000) // 160 + (num_samples == 201)
"""


def test_each_script_is_judged_by_its_own_last_lines(tmp_path, monkeypatch):
    sources = {
        "shown": "import json\njson.left = 1\nprint('a log line')\nprint(3)",
        "apart": "import json\nprint(getattr(json, 'left', 3))",
        "set": "import os\nos.environ['ONLY_HERE'] = '3'\nprint(os.environ['ONLY_HERE'])",
        "unset": "import os\nprint(os.environ.get('ONLY_HERE'))",
        "raises": "print(3)\nraise KeyError('gone')",
        "no-import": "import no_such_module\nprint(3)",
        "crashes": "import os\nprint(3, flush=True)\nos.kill(os.getpid(), 9)",
        "silent": "pass",
    }
    monkeypatch.setattr(scripts, "FINDINGS", tmp_path)
    for id, source in sources.items():
        (tmp_path / id).mkdir()
        (tmp_path / id / "script.py").write_text(source)
    ran = scripts.run(sys.executable, [replace(ONE, id=id) for id in sources])
    results = {finding.id: result for finding, result in ran}
    shown = [results[id].shown for id in ("shown", "apart", "set", "unset")]
    assert shown == [True, True, True, False]
    assert "KeyError: 'gone'" in str(results["raises"])
    assert all(isinstance(results[id], CannotCheck) for id in ("no-import", "crashes", "silent"))


@pytest.mark.parametrize(
    ("source", "shown", "worked_around"),
    [
        ("print(4 if '--workaround' in sys.argv else 3)", True, True),
        ("print(5 if '--workaround' in sys.argv else 3)", True, False),
        ("print(3 if '--workaround' not in sys.argv else 4 / 0)", True, False),
        ("print(3)", True, False),
        ("print(4 if '--workaround' in sys.argv else 4)", False, None),
    ],
)
def test_a_workaround_counts_only_where_the_defect_shows(
    source, shown, worked_around, tmp_path, monkeypatch
):
    monkeypatch.setattr(scripts, "FINDINGS", tmp_path)
    (tmp_path / ONE.id).mkdir()
    (tmp_path / ONE.id / "script.py").write_text(f"import sys\n{source}")
    ((_, result),) = scripts.run(sys.executable, [replace(ONE, workaround_prints="4")])
    assert (result.shown, result.worked_around) == (shown, worked_around)


def test_a_script_gets_its_own_tiny_checkpoint_and_no_other(tmp_path, monkeypatch):
    monkeypatch.setattr(scripts, "FINDINGS", tmp_path)
    monkeypatch.setenv("MODEL", "the caller's")
    findings = [replace(ONE, id="with", tiny="family"), replace(ONE, id="without")]
    for finding in findings:
        (tmp_path / finding.id).mkdir()
        (tmp_path / finding.id / "script.py").write_text("import os\nprint(os.getenv('MODEL'))")
    ran = scripts.run(sys.executable, findings, checkpoints={"family": str(tmp_path)})
    assert [result.printed for _, result in ran] == [str(tmp_path.resolve()), "None"]


def test_a_finding_with_no_script_is_looked_for_by_its_case(tmp_path):
    known = Known(
        "whisper_frames.matches-reference",
        case={"num_samples": 201},
        region=lambda: True,
        kind="wrong",
        symptom=lambda actual, expected: actual == expected + 1,
        finding="one",
    )
    others = [
        replace(known, case={"num_samples": 320}),
        replace(known, symptom=lambda actual: actual == 7),
        replace(known, entry="absent"),
    ]
    port = str(write_port(tmp_path, PORT))
    with closing(Subjects(Options())) as subjects, Options().session(port) as session:
        shown, passes, *unknown = (cases.run(session, subjects, ONE, [k]) for k in (known, *others))
    assert (shown, passes) == (True, False)
    assert [type(result) for result in unknown] == [CannotCheck, CannotCheck]


@pytest.mark.parametrize(
    ("result", "code", "after"),
    [
        (scripts.Sighting(True), 0, History(["1.0", "2.0"])),
        (scripts.Sighting(True, True), 0, History(["1.0", "2.0"], [], ["2.0"])),
        (scripts.Sighting(True, False), 1, History(["1.0", "2.0"])),
        (scripts.Sighting(False), 1, History(["1.0"], ["2.0"])),
        (CannotCheck("it broke"), 3, History(["1.0"])),
    ],
)
def test_a_release_is_recorded_only_by_what_was_seen(result, code, after, tmp_path, monkeypatch):
    path, other = tmp_path / "releases.toml", {"other": History([], ["9"])}
    record.write({"one": History(["1.0"]), **other}, path)
    monkeypatch.setattr(recording, "look", lambda *given: [(ONE, "2.0", result)])
    assert recording.add("stack==2.0", Options(), path=path) == code
    assert record.read(path) == {"one": after, **other}


def test_a_misspelt_finding_is_refused():
    with pytest.raises(UsageError, match="no finding that matches mistral4"):
        list(recording.look("vllm", Options(), ["mistral4"]))


def test_a_failing_run_needs_attention(tmp_path):
    flags = ["--clause", "whisper_frames.every-length", "--jobs", "1"]
    (reason,) = newest.attention(str(write_port(tmp_path, PORT)), flags, tmp_path / "out")
    assert reason.endswith("exits 1")
