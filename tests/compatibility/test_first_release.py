"""What commit 32e2591 released keeps working. It wrote the results, cases, report and names in
format_1/, where only the paths of the machine have been changed. Never write them again."""

import json
import shutil
import sys
from pathlib import Path

import pytest
from helpers import check, holds, portproof, run, write_port

from portproof.reports.store import read_bench, read_run, to_json

STORED = Path(__file__).with_name("format_1")
NAMES = json.loads((STORED / "names.json").read_text())


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(STORED, tmp_path / "project")


def test_every_command_has_its_flags():
    from portproof.conformance.cli import group

    for command, flags in NAMES["flags"].items():
        parameters = group().commands[command].params
        assert {flag for p in parameters for flag in (*p.opts, *p.secondary_opts)} >= set(flags)


def test_every_flag_of_check_is_an_option_of_pytest(tmp_path):
    said = run([sys.executable, "-m", "pytest", "--help"], tmp_path).text
    flags = {"--backend", *NAMES["flags"]["check"]} - {"--jobs"}
    assert [flag for flag in flags if f"--portproof-{flag[2:]}" not in said] == []


def test_every_op_has_its_parameters_and_clauses(tmp_path):
    ops = {
        op["name"]: op for op in json.loads(portproof("list", "--json", cwd=tmp_path).text)["ops"]
    }
    for name, then in NAMES["ops"].items():
        assert ops[name]["parameters"] == then["parameters"]
        assert {c["id"].partition(".")[2] for c in ops[name]["clauses"]} >= set(then["clauses"])


def test_a_program_that_uses_each_documented_name(project):
    ran = run([sys.executable, Path(__file__).with_name("program.py")], project)
    assert (ran.code, ran.text) == (0, "3 clauses failed\n")


def test_a_port_that_uses_each_hook(tmp_path):
    write_port(
        tmp_path,
        """
        from portproof.adapters.signals import ran_on
        from portproof.reference.overlap_spans import overlap_spans as right

        EXTENDS, ARRAYS, SWEEP_LIMIT = "numpy", "device", 20
        to_backend = from_backend = lambda array: array

        def synchronize():
            ran_on("emulated")

        def unsupported(op, arguments):
            return "too long" if arguments["num_samples"] > 2**31 else None

        def whisper_frames(num_samples):
            return lambda: min(num_samples, 480_000) // 160

        def whisper_frames_many(num_samples):
            return num_samples.clip(max=480_000) // 160

        def prepare_overlap_spans__second(chunk_samples):
            return lambda **rest: right(chunk_samples=chunk_samples, **rest)
        """,
    )
    ran = check("port.py", "--op", "whisper_frames", "--op", "overlap_spans", cwd=tmp_path)
    assert ran.code == 0, ran.text
    row = ran.row("whisper_frames.every-length")
    assert (row["verdict"], row["ran_on"], row["sweep"]["sampled"]) == ("pass", "emulated", True)
    assert ran.row("overlap_spans.repeats", entry="second")["verdict"] == "pass"
    assert any(row["declined"] for row in ran.rows)


@pytest.mark.parametrize("name", ["run/results.json", "shards/1/results.json", "times/bench.json"])
def test_results_open_whole(name):
    read = read_bench if "bench" in name else read_run
    assert holds(to_json(read(STORED / name)), json.loads((STORED / name).read_text()))


def test_results_are_merged_compared_and_reported_over_an_old_report(project):
    assert portproof("report", "shards", "--out", "merged", "--exit-code", cwd=project).code == 0
    assert portproof("diff", "shards", "merged", cwd=project).code == 0
    ran = portproof("report", "run", "times", "--out", "report", "--exit-code", cwd=project)
    assert ran.code == 1, ran.text


def test_a_saved_case_replays(project):
    (case,) = project.glob("run/cases/*matches-reference*")
    assert portproof("replay", case, cwd=project).code == 1
    assert portproof("replay", case, "numpy", cwd=project).code == 0


def test_known_failures_excuse_their_bug(project):
    ran = check("port.py", "--op", "chunk_spans", "--known", "written.toml", cwd=project)
    assert (ran.code, len(ran.with_verdict("known"))) == (0, 3), ran.text


def test_settings_and_the_manual_s_known_failure(project):
    (project / "settings.toml").rename(project / "pyproject.toml")
    ran = check(cwd=project)
    assert ran.code == 0, ran.text
    assert ran.row("matches-reference", backend="port.py")["verdict"] == "known"


def test_a_workload_file_is_read(project):
    ran = portproof("bench", "--workloads", "workloads.toml", "--list", cwd=project)
    assert ran.code == 0 and "my-batch-256" in ran.text


def test_an_export_has_the_keys_that_it_had(project):
    assert portproof("export", "--op", "beam_score", "--out", "new", cwd=project).code == 0
    then, now = (
        json.loads((project / d / "beam_score.json").read_text()) for d in ("export", "new")
    )
    assert now["format"] == then["format"] and now.keys() >= then.keys()
    assert all(case in now["cases"] for case in then["cases"][:1])
