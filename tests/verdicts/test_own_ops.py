"""An op from a user's file gets all that a bundled one does."""

import json
import re
import shlex
import shutil
import sys

import pytest
from helpers import ROOT, check, portproof, run

EXAMPLE = ROOT / "examples" / "paged_kv_cache"
TEMPLATE = (ROOT / "conformance" / "cli" / "op_file.txt").read_text()
OWN = ("--op-file", "ops.py", "--op", "slot_mapping")


@pytest.fixture
def project(tmp_path):
    folder = shutil.copytree(EXAMPLE, tmp_path / "project")
    (folder / "wrong.py").write_text(
        (folder / "port.py").read_text().replace(".astype(np.int64)", "")
    )
    return folder


def verdicts(rows):
    return {row["clause"]: (row["verdict"], row["cases"]) for row in rows}


def test_the_example_passes_alike_alone_in_jobs_and_under_pytest(project):
    ran = check("port.py", *OWN, cwd=project)
    assert ran.code == 0, ran.text
    passed = {clause.partition(".")[2] for clause in ran.with_verdict("pass")}
    assert passed >= {"every-position", "ignores-batch-neighbours", "takes-strided-inputs"}
    assert verdicts(check("port.py", *OWN, "--jobs=2", cwd=project).rows) == verdicts(ran.rows)
    flags = ["backend=port.py", "op-file=ops.py", "op=slot*", "out=by-pytest"]
    pytest_ = [sys.executable, "-m", "pytest", "--pyargs", "portproof.conformance"]
    assert run([*pytest_, *(f"--portproof-{flag}" for flag in flags)], project).code == 0
    rows = json.loads((project / "by-pytest" / "results.json").read_text())["results"]
    assert verdicts(rows) == verdicts(ran.rows)


def test_a_wrong_port_fails_replays_is_excused_and_is_reported_without_the_file(project):
    ran = check("wrong.py", *OWN, "--write-known", "known.toml", cwd=project)
    assert (ran.code, ran.row("matches-reference")["verdict"]) == (1, "fail"), ran.text
    printed = shlex.split(re.search(r"replay +portproof (.*)", ran.text)[1])
    assert portproof(*printed, cwd=project).code == 1
    assert portproof("replay", printed[1], cwd=project.parent).code == 1
    assert portproof("replay", printed[1], project / "port.py", cwd=project.parent).code == 0
    assert check("wrong.py", *OWN, "--known", "known.toml", cwd=project).code == 0
    (project / "ops.py").unlink()
    assert portproof("report", ran.out, "--out", "site", "--exit-code", cwd=project).code == 1
    assert "Each token gets its offset" in (project / "site" / "index.html").read_text()
    assert portproof("diff", ran.out, ran.out, cwd=project).code == 0


def test_it_is_listed_exported_and_timed(project):
    (project / "pyproject.toml").write_text('[tool.portproof]\nop-file = "ops.py"\n')
    assert "no-slot-is-shared" in portproof("list", "--op", "slot*", cwd=project).text
    assert portproof("export", "--op", "slot_mapping", "--out", "x", cwd=project).code == 0
    assert (
        json.loads((project / "x" / "slot_mapping.json").read_text())["sweeps"][0]["size"] == 1024
    )
    ran = portproof("bench", "port.py", "--op", "slot_mapping", "--out", "times", cwd=project)
    assert ran.code == 0, ran.text
    (timed,) = json.loads((project / "times" / "bench.json").read_text())["measurements"]
    assert timed["status"] == "timed"


def test_new_writes_an_op_file_and_a_port_that_run_as_they_stand(tmp_path):
    said = portproof("new", "port.py", "--op-file", "my ops.py", cwd=tmp_path).text
    ran = check(*shlex.split(said.partition("portproof check")[2]), cwd=tmp_path)
    assert (ran.code, ran.row("pad_to_hop.loses-nothing")["verdict"]) == (0, "pass"), ran.text
    assert portproof("new", "--op-file", "my ops.py", cwd=tmp_path).code == 2


def test_an_op_that_no_backend_offers_is_no_pass(tmp_path):
    (tmp_path / "ops.py").write_text(TEMPLATE)
    ran = check("numpy", "--op-file", "ops.py", "--op", "pad*", "--op", "beam_score", cwd=tmp_path)
    assert (ran.code, "offers no op that matches pad*" in ran.text) == (3, True)


@pytest.mark.parametrize(
    ("old", "new", "at", "words"),
    [
        ("hop):\n", "hop)\n", "def pad_to_hop", "SyntaxError"),
        ("from hypothesis", "from hypotheses", "from hypotheses", "No module named"),
        ("// hop) * hop", "// hop) * hpo", "* hpo", "NameError"),
        ("num_samples=320", "samples=320", "op = Op(", "unexpected keyword argument 'samples'"),
        ("[ONE, EXACT, LONG]", "[dict(ONE)]", "op = Op(", "case("),
        ("pad_to_hop", "chunk_spans", "op = Op(", "an op named chunk_spans already"),
        ('"every-length"', '"repeats"', "op = Op(", "two clauses named"),
        ('case["num_samples"], "samples', 'case["n"], "samples', 'case["n"]', "KeyError"),
        ("    padded = call", "    yield\n    padded = call", "@op.must", "would never run"),
        ("def loses_nothing", "async def loses_nothing", "@op.must", "would never run"),
        (
            "    require(padded",
            "    return False\n    require(padded",
            "@op.must",
            "returned False",
        ),
        ("call(**case)", "pad_to_hop(**case)", "@op.must", "never called the backend"),
        ("workloads=", "compare=lambda c, r: r > 0, workloads=", "op = Op(", "returned True"),
        ("    return -(-num", "    -(-num", "def pad_to_hop", "returned nothing"),
        (
            "    padded =",
            "    case['hop'] = 1\n    padded =",
            "@op.must",
            "changed the argument",
        ),
        ("profile: [ONE, EXACT, LONG]", "p, once=iter([ONE]): once", "op = Op(", "only once"),
        ("range(16_000)", "[]", "op = Op(", "every-length has no cases"),
        ('[ONE.spoil("a negative hop", hop=-1)]', "[]", "op = Op(", "bad-hop has no cases"),
        ('@op.must("loses-nothing")', "@op.must", "@op.must", "needs the clause's id"),
        ('", BAD)', '", BAD, level="MUST")', "op.refuses", "not 'must' or 'should'"),
        ("range(16_000)", "[0.5]", "op = Op(", "must be integers"),
        ("workloads=", "independent=['hops'], workloads=", "op = Op(", "did you mean 'hop'"),
        ('"every-length"', '"../every"', "op = Op(", "only letters, digits and dashes"),
        ("results.count", "lambda result: None", "op = Op(", "returned nothing"),
        ("    padded =", "    assert pad_to_hop(1, 0)\n    padded =", "raise Value", "ValueError"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(tmp_path, old, new, at, words):
    source = TEMPLATE.replace(old, new)
    (tmp_path / "ops.py").write_text(source)
    (tmp_path / "port.py").write_text(
        "def pad_to_hop(num_samples, hop): return -num_samples // hop * -hop"
    )
    line = source[: source.index(at)].count("\n") + 1
    ran = check("port.py", "--op-file", "ops.py", "--clause", "loses-nothing", cwd=tmp_path)
    assert (ran.code, f"ops.py, line {line}: " in ran.text, words in ran.text) == (2, True, True), (
        ran.text
    )


def check_clause(folder, body, port, source=TEMPLATE, clause="loses-nothing", **more):
    (folder / "ops.py").write_text(source.partition("    padded = call")[0] + f"    {body}\n")
    (folder / "port.py").write_text(port)
    return check("port.py", "--op-file", "ops.py", "--clause", clause, cwd=folder, **more)


ZERO = "def pad_to_hop(num_samples, hop): return 0"


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("assert call(**case) >= case['num_samples']", "`assert call("),
        ("__import__('numpy').testing.assert_array_less(0, call(**case))", "Arrays are not"),
    ],
)
def test_a_clause_may_use_assert_even_when_python_is_told_to_drop_it(tmp_path, body, words):
    ran = check_clause(tmp_path, body, ZERO, env={"PYTHONOPTIMIZE": "1"})
    assert (ran.code, words in ran.text) == (1, True), ran.text


@pytest.mark.parametrize("clause", ["matches-reference", "every-length"])
def test_a_comparison_may_use_assert(tmp_path, clause):
    compare = "def compare(case, result):\n    assert result == pad_to_hop(**case)\n"
    source = TEMPLATE.replace(
        "op = Op(pad_to_hop,", f"{compare}op = Op(pad_to_hop, compare=compare,"
    )
    ran = check_clause(tmp_path, "call(**case)", ZERO, source, clause)
    assert (ran.code, "`assert result ==" in ran.text) == (1, True), ran.text


def test_an_assert_in_the_reference_blames_no_backend(tmp_path):
    source = TEMPLATE.replace("    if hop < 1:", "    assert hop != 77\n    if hop < 1:")
    ran = check_clause(tmp_path, "pad_to_hop(call(**case), 77)", ZERO, source)
    assert (ran.code, "AssertionError" in ran.text) == (2, True), ran.text


@pytest.mark.parametrize(
    ("does", "verdict"),
    [
        ("raise ValueError", "pass"),
        ("__import__('os').abort()", "fail"),
        ("return 'no count'", "fail"),
        ("pass\ndef unsupported(op, arguments): return 'too long'", "unsupported"),
    ],
)
def test_a_clause_that_catches_everything_hides_only_a_refusal(tmp_path, does, verdict):
    body = "with __import__('contextlib').suppress(Exception): call(**case)"
    ran = check_clause(tmp_path, body, f"def pad_to_hop(num_samples, hop): {does}")
    assert ran.row("loses-nothing")["verdict"] == verdict, ran.text


@pytest.mark.parametrize("given", ["np.array([-1, 2])", "[-1, 2]"])
def test_a_reference_that_works_in_place_does_not_pass_a_port_that_does_nothing(tmp_path, given):
    (tmp_path / "ops.py").write_text(
        "import numpy as np\nfrom portproof import Cases, Op, case\n"
        "def clip(x):\n    x[0] = max(x[0], 0)\n    return x\n"
        f"op = Op(clip, cases=Cases(lambda profile: [case('negative', x={given})]))\n"
        "op.matches('matches-reference', 'Nothing is negative.')\n"
    )
    (tmp_path / "port.py").write_text("def clip(x): return x.copy()")
    ran = check("port.py", "--op-file", "ops.py", cwd=tmp_path)
    assert (ran.code, "line 3: the reference of clip changed" in ran.text) == (2, True), ran.text


def test_an_op_is_checked_though_a_later_one_takes_its_variable(tmp_path):
    (tmp_path / "ops.py").write_text(TEMPLATE + TEMPLATE.replace("pad_to_hop", "second"))
    (tmp_path / "port.py").write_text(
        f"{ZERO}\ndef second(num_samples, hop): return -num_samples // hop * -hop"
    )
    ran = check("port.py", "--op-file", "ops.py", "--clause", "matches-reference", cwd=tmp_path)
    assert (ran.code, ran.row("pad_to_hop.matches-reference")["verdict"]) == (1, "fail"), ran.text
