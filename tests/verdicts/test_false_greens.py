"""Runs that checked less than they seemed to, or something else, must not exit 0."""

import pytest
from helpers import check, portproof
from verdicts.miniatures import SPANS, port, row

from portproof.conformance.cli.check import parse_flags
from portproof.conformance.run.provenance import without_prose

DECLINES_SOME = """
def unsupported(op, arguments): return arguments["num_samples"] % 16_000 == 0
def whisper_frames(num_samples): return min(num_samples, 480_000) // 160
def whisper_frames_many(num_samples):
    assert (num_samples % 16_000).all()
    return {}
"""
DECLINES_MOST = SPANS + "def unsupported(op, arguments): return arguments['num_samples'] > 3\n"
ONE = ("--op", "chunk_spans")


@pytest.mark.parametrize(
    ("answer", "verdict"),
    [("np.full_like(num_samples, -7)", "fail"), ("num_samples.clip(max=480_000) // 160", "pass")],
)
def test_a_declined_input_leaves_the_rest_of_its_batch_checked(tmp_path, answer, verdict):
    found = row(tmp_path, DECLINES_SOME.format(answer), "whisper_frames.every-length")
    assert (found.verdict, 0 < found.declined < found.cases / 50) == (verdict, True)


@pytest.mark.parametrize("edited", ["port.py", "helper.py"])
def test_shards_of_two_versions_of_a_port_are_not_one_run(tmp_path, edited):
    (tmp_path / "helper.py").write_text("VERSION = 1")
    port(tmp_path, SPANS + "salm_tokens = tokens\ndef unused(): import helper\n")
    for index in (1, 2):
        flags = ("--clause", "repeats", "--shard", f"{index}/2", "--out", f"shards/{index}")
        assert (
            portproof("check", "port.py", *ONE, "--op=salm_tokens", *flags, cwd=tmp_path).code == 0
        )
        with (tmp_path / edited).open("a") as file:
            file.write("\nVERSION = 2\n")
    ran = portproof("report", "shards", "--out", "merged", "--exit-code", cwd=tmp_path)
    assert (ran.code, "code of port.py" in ran.text) == (3, True), ran.text


def test_the_digest_of_the_cases_goes_by_code_and_not_by_prose():
    source = b'"""About."""\n\ndef f(x):\n    """Its "rule"."""\n    return x + "#1"  # Why.\n'
    assert without_prose(source) == b'def f(x):\n    return x + "#1"'
    assert without_prose(source.replace(b"#1", b"#2")) != without_prose(source)


def test_the_digest_of_the_cases_covers_references_and_common_clauses(tmp_path):
    import shutil
    import sys

    from helpers import run

    import portproof as package

    copy = shutil.copytree(package.__path__[0], tmp_path / "portproof")
    script = (
        "from portproof.conformance.verdicts.options import Options\n"
        "from portproof.conformance.run.provenance import cases_digest\n"
        "from pathlib import Path\n"
        "print(cases_digest(Options()))\n"
        "import sys\n"
        "for name, more in zip(sys.argv[1::2], sys.argv[2::2]):\n"
        "    Path(name).write_text(Path(name).read_text() + more)\n"
        "    print(cases_digest(Options()))"
    )
    edits = ["fixtures/clips.py", "# Why.\n", "reference/anyres.py", "A = 1\n"]
    edits += ["conformance/ops/_common.py", "A = 1\n"]
    ran = run([sys.executable, "-c", script, *edits], copy, {"PYTHONPATH": str(tmp_path)})
    first, commented, *changed = ran.text.split()
    assert (first == commented, len({first, *changed})) == (True, 3), ran.text


@pytest.mark.parametrize(
    ("before", "after", "words"),
    [
        (SPANS, SPANS + "SWEEP_LIMIT = 1", "of its cases ran, down from"),
        (
            "EXTENDS = 'numpy'\nsalm_tokens = tokens\n" + SPANS,
            "EXTENDS = 'numpy'\nsalm_tokens = tokens\ncut = spans",
            "the port's own code answered it, and now portproof's does",
        ),
    ],
    ids=["sampled", "renamed"],
)
def test_diff_sees_that_less_is_checked(tmp_path, before, after, words):
    runs = [
        check(port(tmp_path, s), *ONE, "--clause=every-*", cwd=tmp_path) for s in (before, after)
    ]
    ran = portproof("diff", runs[0].out, runs[1].out, cwd=tmp_path)
    assert (ran.code, words in ran.text) == (1, True), ran.text


@pytest.mark.parametrize(
    ("source", "flags", "words"),
    [
        (DECLINES_MOST, [*ONE, "--min-coverage", "0.9"], "must answer at least 90%"),
        (DECLINES_MOST + "MIN_COVERAGE = 0.5", ONE, "must answer at least 50%"),
        (
            SPANS + "OPS = ['chunk_spans', 'salm_tokens']\nsalm_tokens_fast = tokens",
            ["--op=chunk_*", "--op=salm_t*", "--clause=repeats"],
            "declares salm_tokens in OPS, but has no such function",
        ),
        (
            "EXTENDS = 'numpy'\nOPS = ['chunk_spans']\nsalm_tokens = tokens",
            [*ONE, "--clause=repeats"],
            "declares chunk_spans in OPS",
        ),
        (
            "EXTENDS = 'numpy'\nchunk_spans_fast = spans",
            [*ONE, "--clause=repeats"],
            "does not use chunk_spans_fast, since chunk_spans has no facet 'fast'",
        ),
    ],
    ids=["flag", "declared floor", "renamed", "renamed over a backend", "near miss"],
)
def test_a_port_that_answers_too_little_is_exit_3(tmp_path, source, flags, words):
    ran = check(port(tmp_path, source), *flags, cwd=tmp_path)
    assert (ran.code, words in ran.text) == (3, True), ran.text


def test_settings_are_found_past_a_pyproject_that_has_none(tmp_path, monkeypatch):
    (tmp_path / "pyproject.toml").write_text('[tool.portproof]\nbackends = ["torch"]\n')
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner" / "pyproject.toml").write_text("[tool.ruff]\n")
    monkeypatch.chdir(tmp_path / "inner")
    assert parse_flags([]).backends == ["torch"]


@pytest.mark.parametrize(
    ("setting", "models"),
    [
        ('model = "qwen2_vl"', ["qwen2_vl"]),
        ('models = ["whisper"]', ["whisper"]),
        ('model = "openai/whisper-tiny"', ["openai/whisper-tiny"]),
        ('wer.model = "openai/whisper-tiny"', ()),
    ],
)
def test_a_model_setting_is_check_s_whatever_its_name(tmp_path, monkeypatch, setting, models):
    (tmp_path / "pyproject.toml").write_text(f"[tool.portproof]\n{setting}\n")
    monkeypatch.chdir(tmp_path)
    assert parse_flags([]).models == models
