"""What a run prints, and how many jobs it takes."""

import dataclasses
import io

import pytest
from helpers import check, portproof
from report_samples import row, run
from rich.console import Console
from verdicts.miniatures import SPANS, port

from portproof.adapters.process.host import machine
from portproof.conformance import known
from portproof.conformance.discovery import registry
from portproof.conformance.flags import FLAGS, GROUPS, spelling
from portproof.conformance.run import jobs, plan, table, terminal
from portproof.conformance.run.recorder import Recorder
from portproof.conformance.run.subjects import Subjects
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import BackendRecord, Package, Row, SweepRecord
from portproof.reports.scores import matrix
from portproof.reports.store import read_run


def rows_of(backend, op, entry="default", verdict="pass", **fields):
    return [Row(backend, op, entry, f"{op}.c{n}", verdict, **fields) for n in range(12)]


@pytest.mark.parametrize(("more", "tables"), [([], 1), (["sglang", "moshi"], 2)])
def test_backends_fit_100_columns_with_no_word_cut(more, tables):
    names = ["vllm==0.30.0", "transformers", "tensorrt-llm", "faster-whisper", *more]
    partial = {"ran_on": "emulated", "cases": 1, "declined": 1234, "sweep": SweepRecord(9, True)}
    op = "llava_onevision_image_tokens"
    rows = [r for name in names for r in rows_of(name, op, "estimator", "known", **partial)]
    console = Console(file=io.StringIO(), width=100)
    console.print(*table.draw(rows))
    text = console.file.getvalue()
    assert [text.count(words) for words in (op, *names)] == [tables] + [1] * len(names)
    assert text.count("12 known") == text.count("14,808 declined") == len(names)


def test_what_got_no_verdict_is_counted_once_in_plain_words(tmp_path):
    rows = [
        *rows_of("p", "one", cases=1, declined=2, capped=1),
        *rows_of("p", "two", verdict="unsupported", skip="not-offered"),
        *rows_of("p", "three", verdict="unsupported", skip="not-offered"),
        Row("p", "one", "default", "one.graph", "unsupported", skip="needs-gpu"),
    ]
    whole = dataclasses.replace(run(row()), results=rows, backends=[BackendRecord("p", "port")])
    text = terminal.as_text(terminal.summary(whole, tmp_path))
    for words in (
        "p does not offer 2 ops: two and three.",
        "p declined 24 cases of one",
        "Portproof left out 12 cases",
        "1 clause did not run, for want of tensors on a GPU",
        "OK: 12 pass in",
    ):
        assert words in text
    assert "unsupported" not in text


def test_a_model_that_cannot_be_built_is_not_said_to_be_an_op_that_is_not_offered(tmp_path):
    unbuilt = {"skip": "not-offered", "model": "m", "message": "it cannot be built"}
    rows = rows_of("p", "image_tokens", verdict="unsupported", **unbuilt)
    whole = dataclasses.replace(run(row()), results=rows, backends=[BackendRecord("p", "port")])
    text = terminal.as_text(terminal.summary(whole, tmp_path))
    assert "p was not checked on m: it cannot be built" in text
    assert "does not offer" not in text


def summary(rows, folder, verbose=False, **more):
    more.setdefault("backends", [BackendRecord("p", "port")])
    whole = dataclasses.replace(run(row()), results=rows, **more)
    return terminal.as_text(terminal.summary(whole, folder, verbose))


def test_the_table_counts_each_verdict_and_the_last_lines_name_what_failed(tmp_path):
    rows = [*rows_of("p", "one", cases=1), Row("p", "one", "fast", "one.edge", "fail")]
    text = summary(rows, tmp_path)
    assert "1 fail, 12 pass" in text
    assert "Failed:\n  one of p (fast): edge\n" in text


def test_notes_entries_and_failures_that_reach_no_user_wait_for_verbose(tmp_path):
    found = [
        Finding("a", "It hurts", grade="wrong-answer"),
        Finding("b", "Odd", grade="unreachable"),
    ]
    rows = rows_of("p", "one", "some-entry", cases=1, notes=["stands in for a GPU"])
    for one in found:
        rows += rows_of("p", one.id * 3, verdict="known", findings=[one.id], message=one.title)
    rows += rows_of("p", "two", verdict="known", message="my own reason")
    short, long = (summary(rows, tmp_path, verbose, findings=found) for verbose in (False, True))
    for words in ("1 known defect of p reaches its users:\n  It hurts", "two: my own reason"):
        assert (words in short, words in long) == (True, True)
    for words in ("stands in for a GPU", "  some-entry", "Odd"):
        assert (words in short, words in long) == (False, True)
    assert "1 known failure of p, with no real harm to a user" in short


def test_the_last_lines_name_the_defects_that_reach_the_model_though_no_clause_met_them(tmp_path):
    def finding(id, package="vllm", grade="wrong-answer", **more):
        return Finding(id, f"Title of {id}", package, grade=grade, **more)

    findings = [
        finding("ours", model_types=["qwen2_vl"]),
        finding("any-model"),
        finding("other-model", model_types=["gemma3"]),
        finding("fixed", versions="<0.30"),
        finding("minor", grade="invalid-input"),
        finding("other-stack", "sglang"),
    ]
    recorder = Recorder(Options(), known.Ledger([], {one.id: one for one in findings}), tmp_path)
    packages = {"vllm": Package("0.30.0")}
    recorder.backends["vllm"] = BackendRecord("vllm", "upstream", "vllm", packages=packages)
    recorder.follow(plan.Plan([], [], model_types=["qwen2_vl"]))
    recorder.add(Row("vllm", "image_tokens", "e", "image_tokens.c", "pass", cases=1, model="q"), [])
    made = recorder.finish(interrupted=False, stopped=False)
    *_, title, first, second, last = terminal.as_text(terminal.summary(made, tmp_path)).splitlines()
    assert title == "2 known defects of vllm reach q:"
    assert ("[ours]" in first, "[any-model]" in second, last[:2]) == (True, True, "OK")


def test_what_could_not_be_tried_is_named_and_qualifies_the_last_line(tmp_path):
    findings = [
        Finding("doubt", "It may hurt", "vllm", grade="untried"),
        Finding(
            "called", "In a processor", "transformers", "<5", grade="untried", through=["vllm"]
        ),
        Finding("mended", "Long ago", "transformers", "<4", grade="untried", through=["vllm"]),
        Finding("not-called", "In a pipeline", "transformers", grade="untried"),
    ]
    recorder = Recorder(Options(), known.Ledger([], {one.id: one for one in findings}), tmp_path)
    packages = {"vllm": Package("0.30.0"), "transformers": Package("4.57.6")}
    recorder.backends["vllm"] = BackendRecord("vllm", "upstream", "vllm", packages=packages)
    recorder.follow(plan.Plan([], []))
    recorder.add(Row("vllm", "image_tokens", "e", "image_tokens.c", "pass", cases=1), [])
    made = recorder.finish(interrupted=False, stopped=False)
    brief = terminal.as_text(terminal.summary(made, tmp_path))
    assert "2 possible defects of vllm could not be tried, and this run met none" in brief
    whole = terminal.as_text(terminal.summary(made, tmp_path, verbose=True))
    *_, title, first, second, last = whole.splitlines()
    assert title == "2 possible defects of vllm could not be tried:"
    assert ("[doubt]" in first, "[called]" in second) == (True, True)
    assert "2 possible defects could not be tried." in last


def test_a_port_with_one_op_has_rows_for_that_op_alone(tmp_path):
    ran = check(port(tmp_path, SPANS), "--clause=repeats", cwd=tmp_path)
    assert (ran.code, [row["clause"] for row in ran.rows]) == (0, ["chunk_spans.repeats"])
    assert "gather_tree" in ran.results["backends"][0]["not_offered"]
    assert f"does not offer {len(registry.names()) - 1} ops" in ran.text
    (column,) = matrix.build([read_run(ran.out)]).columns
    assert column.cell("gather_tree").state == "absent"


def test_help_has_each_flag_whole_in_its_group(tmp_path):
    text = portproof("check", "--help", cwd=tmp_path, env={"COLUMNS": "60"}).text
    sections = dict(part.split(":\n", 1) for part in text.split("\n\n") if ":\n" in part)
    for title, names in GROUPS.items():
        assert [name for name in names if f"--{spelling(name)}" not in sections[title]] == []
    assert set(FLAGS) - {"backends"} == {name for names in GROUPS.values() for name in names}
    assert "<" not in text


@pytest.mark.parametrize(
    ("options", "described", "free", "count"),
    [
        ({}, {}, 100, 8),
        ({}, {}, 3, 3),
        ({"ops": ["chunk_spans"]}, {}, 100, 1),
        ({"profile": "full"}, {}, 100, 1),
        ({"wrapper": "valgrind"}, {}, 100, 1),
        ({}, {"parallel": False}, 100, 1),
        ({}, {"device": "cuda"}, 100, 4),
    ],
)
def test_the_default_number_of_jobs(monkeypatch, options, described, free, count):
    monkeypatch.setattr(machine, "usable_cores", lambda: 8)
    monkeypatch.setattr(machine, "available_bytes", lambda: free * 2**30)
    with Options().session("numpy") as session:
        descriptions = {"numpy": dataclasses.replace(session.start(), **described)}
    options = Options(**options)
    tasks = plan.make(options, [op.name for op in Subjects(options).ops], descriptions).tasks
    assert jobs.safe_count(options, descriptions, tasks) == count
