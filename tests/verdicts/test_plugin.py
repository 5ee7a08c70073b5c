"""Under plain pytest, and inside a project with settings of its own."""

import sys
from xml.etree import ElementTree

import pytest
from helpers import Ran, check, run
from verdicts.miniatures import OFF_BY_ONE, SPANS, port

from portproof.conformance import cli, plugin

SKIPS_ALL = """
import pytest
def pytest_collection_modifyitems(items):
    for item in items:
        item.add_marker(pytest.mark.%s)
"""
CLAUSES = ("--pyargs", "portproof.conformance", "--portproof-op", "chunk_spans")


def run_pytest(folder, *arguments):
    ran = run([sys.executable, "-m", "pytest", *arguments, "--portproof-out=out"], folder)
    return Ran(ran.code, ran.text, folder / "out")


def verdicts(ran):
    return [(r["clause"], r["verdict"], r["cases"], r["failure"]) for r in ran.rows]


def test_xdist_gives_the_verdicts_of_the_command_line(tmp_path):
    name = port(tmp_path, OFF_BY_ONE).name
    ran = run_pytest(tmp_path, *CLAUSES, "--portproof-backend", name, "-n2", "--junitxml=j.xml")
    assert ran.code == 1, ran.text
    assert verdicts(ran) == verdicts(check(name, "--op", "chunk_spans", cwd=tmp_path))
    failures = ElementTree.parse(tmp_path / "j.xml").findall(".//failure")
    assert len(failures) == len(ran.with_verdict("fail"))
    assert "portproof replay" in failures[0].text


def test_k_selects_clauses(tmp_path):
    ran = run_pytest(tmp_path, *CLAUSES, "-k", "empty-clip")
    assert (ran.code, ran.with_verdict("pass")) == (0, ["chunk_spans.empty-clip"])


@pytest.mark.parametrize(
    ("source", "conftest", "arguments", "code"),
    [
        ("1 / 0", "", CLAUSES, 3),
        ("salm_tokens = tokens", "", CLAUSES, 3),
        (SPANS, "", [*CLAUSES, "-k", "nothing_is_called_so"], 3),
        (SPANS, "", ["--portproof-op=chunk_spans"], 3),
        (SPANS, SKIPS_ALL % "skip", CLAUSES, 3),
        (OFF_BY_ONE, SKIPS_ALL % "xfail", [*CLAUSES, "-k", "matches"], 1),
        (OFF_BY_ONE, "", [*CLAUSES, "-x"], 1),
    ],
    ids=["no start", "not offered", "-k", "no --pyargs", "skipped", "xfailed", "-x"],
)
def test_it_is_never_green_where_check_is_not(tmp_path, source, conftest, arguments, code):
    (tmp_path / "conftest.py").write_text(conftest)
    (tmp_path / "test_mine.py").write_text("def test_mine(): pass")
    ran = run_pytest(tmp_path, *arguments, f"--portproof-backend={port(tmp_path, source)}")
    assert ran.code == code, ran.text


def test_without_an_option_the_plugin_imports_nothing(tmp_path):
    (tmp_path / "test_mine.py").write_text(
        "import sys\n"
        "def test_mine():\n"
        "    ours = {name for name in sys.modules if name.startswith('portproof')}\n"
        "    assert ours == {'portproof', 'portproof.conformance', "
        "'portproof.conformance.plugin', 'portproof.conformance.flags'}"
    )
    assert run([sys.executable, "-m", "pytest"], tmp_path).code == 0
    assert not (tmp_path / ".portproof").exists()


def test_check_shuts_out_the_host_project(tmp_path):
    (tmp_path / "conftest.py").write_text("raise SystemExit(0)")
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = --no-such-flag")
    env = {"PYTEST_ADDOPTS": "-k nothing", "PYTEST_PLUGINS": "absent", "PYTHONOPTIMIZE": "1"}
    path = port(tmp_path, OFF_BY_ONE)
    ran = check(path, "--op=chunk_spans", "--clause=matches*", cwd=tmp_path, env=env)
    assert (ran.code, ran.with_verdict("fail")) == (1, ["chunk_spans.matches-reference"])


def test_the_plugin_has_every_flag_of_check():
    parameters = cli.group().commands["check"].params
    flags = {flag for p in parameters for flag in (*p.opts, *p.secondary_opts) if flag[0] == "-"}
    ours = {f"--{name}" for name in (*plugin.VALUES, *plugin.SWITCHES)}
    assert flags ^ ours == {"--jobs", "--git-bisect", "--backend", "--verbose", "-v"}
