"""The commands, as a newcomer and a CI job meet them."""

import json
import re
import shlex

import pytest
from helpers import ROOT, check, portproof
from verdicts.miniatures import OFF_BY_ONE, SPANS, port, spans_after

from portproof.conformance.cli import catalogue
from portproof.conformance.discovery import registry

ONE = ("--op", "chunk_spans", "--clause", "empty-clip")


def test_new_then_a_planted_bug_then_check_then_replay(tmp_path):
    name = "my pört.py"
    assert portproof("new", name, cwd=tmp_path).code == 0
    assert portproof("check", name, cwd=tmp_path).code == 0
    right = (tmp_path / name).read_text()
    (tmp_path / name).write_text(right.replace("< min_tail_samples", "<= min_tail_samples"))
    ran = portproof("check", name, cwd=tmp_path)
    assert ran.code == 1
    assert "num_samples=2, chunk_samples=1, min_tail_samples=1" in ran.text
    replay = shlex.split(re.search(r"replay +portproof (.*)", ran.text)[1])
    assert portproof(*replay, cwd=tmp_path).code == 1
    debugged = portproof(*replay, "--pdb", cwd=tmp_path, input="p num_samples * 111\nc\n")
    assert (debugged.code, "222" in debugged.text) == (1, True)
    assert portproof("new", name, cwd=tmp_path).code == 2
    (tmp_path / name).write_text(right)
    assert portproof(*replay, cwd=tmp_path).code == 0
    assert len(list(tmp_path.glob(".portproof/runs/*/results.json"))) == 2


def test_new_with_an_op_gives_a_port_that_cannot_pass(tmp_path):
    assert portproof("new", "p.py", "--op", "salm_tokens", cwd=tmp_path).code == 0
    ran = check("p.py", "--op", "salm_tokens", "--no-shrink", cwd=tmp_path)
    assert (ran.code, ran.with_verdict("pass")) == (1, [])


def test_a_near_miss_gets_a_hint_and_exit_3(tmp_path):
    ran = check(port(tmp_path, "chunk_span = spans"), cwd=tmp_path)
    assert ran.code == 3
    assert "chunk_span; did you mean chunk_spans?" in ran.text


@pytest.mark.parametrize(
    ("source", "arguments"),
    [
        (SPANS, ["--op", "salm_tokens"]),
        (SPANS + "def unsupported(op, arguments): return 'no'", []),
        ("import not_installed_here", []),
        ("chunk_spans_helper = spans", []),
        (SPANS + "def whisper_frames_rows(**case): return 1500", ["--op", "whisper_frames"]),
        ("EXTENDS = 'numpy'\nchunk_span = spans", []),
        (SPANS, ["--device", "cuda"]),
    ],
)
def test_what_could_not_be_checked_is_exit_3_beside_a_backend_that_passes(
    tmp_path, source, arguments
):
    path = port(tmp_path, source)
    ran = check("numpy", path, *ONE, *arguments, "--clause=repeats", cwd=tmp_path, env=NO_GPU)
    assert (ran.code, ran.results["exit_code"]) == (3, 3), ran.text


NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_a_failure_wins_over_an_error(tmp_path):
    ports = port(tmp_path, spans_after("return []")), port(tmp_path, "1 / 0", "other.py")
    assert check(*ports, *ONE, cwd=tmp_path).code == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--op", "chunk_span"], "did you mean 'chunk_spans'"),
        (["--op", "chunk_spans", "--clause", "tiles"], "unknown clause"),
        (["numpi", *ONE], "did you mean numpy"),
        (["--shard", "3/2", *ONE], "I/N"),
        (["--timeout", "0"], "not a positive number"),
        (["--known", "missing.toml", *ONE], "missing.toml cannot be read"),
        (["--source", ".", *ONE], "source tree"),
    ],
)
def test_bad_usage_is_exit_2(tmp_path, arguments, words):
    ran = portproof("check", *arguments, cwd=tmp_path)
    assert (ran.code, words in ran.text) == (2, True), ran.text


def test_earlier_results_are_kept(tmp_path):
    (tmp_path / "results.json").write_text("mine")
    assert portproof("check", *ONE, "--out", ".", cwd=tmp_path).code == 0
    assert [path.read_text() for path in tmp_path.glob("results.*.json")] == ["mine"]


def test_a_backends_text_stays_text(tmp_path):
    source = spans_after("raise ValueError('[red]\\x1b[2J:smile:\\udc80[/x]')")
    ran = check(port(tmp_path, source, "[b]port.py").name, *ONE, cwd=tmp_path)
    assert "[red]\\x1b[2J:smile:\\udc80[/x]" in ran.text
    assert ("\x1b" in ran.text, "[b]port.py" in ran.text, ran.code) == (False, True, 1)


def test_a_port_may_extend_a_backend_and_replace_one_entry(tmp_path):
    path = port(tmp_path, f'EXTENDS = "numpy"\n{OFF_BY_ONE}\nchunk_spans__second = spans')
    ops = ("--op", "chunk_spans", "--op", "salm_tokens")
    ran = check(path, *ops, "--clause", "matches-reference", cwd=tmp_path)
    assert [(r["op"], r["entry"], r["verdict"], r["package"]) for r in ran.rows] == [
        ("chunk_spans", "default", "fail", None),
        ("chunk_spans", "second", "pass", None),
        ("salm_tokens", "default", "pass", "portproof"),
    ]


def test_a_module_is_a_port(tmp_path):
    (tmp_path / "mine").mkdir()
    port(tmp_path / "mine", SPANS, "ops.py")
    assert check("mine.ops", *ONE, cwd=tmp_path).code == 0


def test_shards_together_are_the_whole_run(tmp_path):
    arguments = ["--op", "chunk_spans", "--op", "overlap_spans", "--clause", "repeats"]
    whole = check(*arguments, cwd=tmp_path).with_verdict("pass")
    parts = [check(*arguments, "--shard", f"{i}/2", cwd=tmp_path) for i in (1, 2)]
    assert [part.with_verdict("pass") for part in parts] == [whole[:1], whole[1:]]


def test_the_same_seed_draws_the_same_cases_in_ci_or_not(tmp_path):
    path = port(tmp_path, spans_after("open(os.environ['LOG'], 'a').write(f'{case}\\n')"))
    runs = {
        "plain": (["--op=chunk_spans"], {"CI": ""}),
        "in ci, with more modules": (["--op=overlap_spans", "--op=chunk_spans"], {"CI": "true"}),
        "another seed": (["--op=chunk_spans", "--seed=1"], {}),
    }
    for name, (arguments, env) in runs.items():
        env = {**env, "LOG": str(tmp_path / name)}
        check(path, *arguments, "--clause=matches-reference", cwd=tmp_path, env=env)
    plain, in_ci, other = ((tmp_path / name).read_text() for name in runs)
    assert plain == in_ci != other


def test_list_names_every_op_and_backend(tmp_path):
    listed = json.loads(portproof("list", "--json", cwd=tmp_path).text)
    assert sorted(op["name"] for op in listed["ops"]) == list(registry.all_names())
    golden = [op for op in listed["ops"] if op["name"] in registry.names()]
    assert all({"numpy", "torch"} <= set(op["backends"]) for op in golden)
    assert "tiles-the-clip" in portproof("list", "--op", "chunk_spans", cwd=tmp_path).text


def test_the_manual_of_ops_is_current():
    manual = (ROOT / "docs" / "ops.md").read_text()
    assert manual == catalogue.as_markdown(registry.matching([])), "run the command at its top"


def test_ctrl_c_in_process_is_not_the_ports_failure(tmp_path):
    source = "def backtrack_beams(**case): raise KeyboardInterrupt"
    case = ROOT / "tests" / "verdicts" / "format_1" / "case.json"
    ran = portproof("replay", case, port(tmp_path, source), "--in-process", cwd=tmp_path)
    assert ran.code == 130
