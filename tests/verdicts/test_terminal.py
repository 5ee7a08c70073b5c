"""What a run prints, and how many jobs it takes."""

import dataclasses
import io

import pytest
from report_samples import row, run
from rich.console import Console

from portproof.adapters.process.host import machine
from portproof.conformance.run import jobs, plan, table, terminal
from portproof.conformance.verdicts.options import Options
from portproof.reports.format.model import BackendRecord, Row, SweepRecord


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
    assert text.count("known 12/12") == text.count("14,808 declined") == len(names)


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
    tasks = plan.make(options, plan.chosen_ops(options), descriptions).tasks
    assert jobs.safe_count(options, descriptions, tasks) == count
