"""`portproof report` and `portproof diff`, on real runs where that matters."""

import json
import shlex
from dataclasses import replace
from html import unescape
from pathlib import Path

import helpers
import jsonschema
import pytest
from report_samples import CORRECT_PORT, NASTY, WRONG_PORT, bench, everything, row, run, save, timed

from portproof.conformance.cli import main
from portproof.conformance.discovery import registry
from portproof.reports import schema, store
from portproof.reports.format.model import BackendRecord, Failure, Package, Shard

STORED = Path(__file__).with_name("format-1")


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command in this process, in `tmp_path`."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return helpers.Ran(stop.value.code, "".join(capsys.readouterr()))

    return call


@pytest.fixture(scope="module")
def real(tmp_path_factory):
    """A wrong port checked whole and in two shards, and a benchmark of a right one."""
    folder = tmp_path_factory.mktemp("réal runs")
    helpers.write_port(folder, WRONG_PORT, "wrong port.py")
    helpers.write_port(folder, CORRECT_PORT, "right.py")
    check = ["check", "wrong port.py", "right.py", "--op=chunk_spans", "--sweep-limit=300"]
    for out, more in (("whole", []), ("parts/1", ["--shard=1/2"]), ("parts/2", ["--shard=2/2"])):
        helpers.portproof(*check, *more, "--out", out, cwd=folder)
    timing = ["bench", "right.py", "--only=chunk_spans.hour", "--rounds=3", "--out=times"]
    assert helpers.portproof(*timing, cwd=folder).code == 0
    return folder


def test_merged_shards_equal_one_run(real, cli):
    assert cli("report", real / "parts", "--out", "merged").code == 0

    def timeless(folder):
        made = store.read_run(folder)
        rows = [replace(one, seconds=0) for one in made.results]
        return replace(made, started="", seconds=0, results=rows)

    assert timeless("merged") == timeless(real / "whole")
    assert cli("diff", real / "whole", real / "parts").code == 0
    assert cli("report", real / "parts", "--out", "merged", "--exit-code").code == 1


def test_a_missing_shard_is_named_everywhere(real, cli):
    ran = cli("report", real / "parts/2", "--out", "site")
    assert ran.code == 3
    names = ("index.html", "summary.md", "junit.xml", "results.json")
    for text in (ran.text, *(Path("site", name).read_text() for name in names)):
        assert "shard 1/2 is missing" in text
    assert "incomplete" in Path("site/badge.svg").read_text()


def test_the_page_gives_a_command_that_replays_the_failure(real):
    assert helpers.portproof("report", "whole", "times", "--out=site", cwd=real).code == 0
    page = (real / "site/index.html").read_text()
    assert 'class="timeline"' in page
    assert 'class="map"' in page
    command = page.split("<span>portproof replay ")[1].partition("</code>")[0]
    as_copied = shlex.split(unescape(command.replace("</span>", "")))
    ran = helpers.portproof("replay", *as_copied, cwd=real / "site")
    assert (ran.code, "wrong port.py" in ran.text) == (1, True), ran.text


@pytest.mark.parametrize("path", schema.SCHEMAS, ids=lambda path: path.name)
def test_the_schemas_match_the_models(path):
    stale = "run: python -m portproof.reports.schema"
    assert path.read_text() == schema.render(*schema.SCHEMAS[path]), stale


def test_real_files_and_stored_ones_match_the_schemas(real):
    files = [real / "whole/results.json", real / "parts/1/results.json", real / "times/bench.json"]
    for file in [*files, STORED / "results.json", STORED / "bench.json"]:
        (path,) = [path for path in schema.SCHEMAS if path.name.startswith(file.stem)]
        validator = jsonschema.Draft202012Validator(json.loads(path.read_text()))
        validator.check_schema(validator.schema)
        data = json.loads(file.read_text())
        validator.validate(data)
        assert not validator.is_valid(data | {"format": 2})
        assert not validator.is_valid(data | {"backends": [{"name": "x", "kind": "odd"}]})


def test_every_release_opens_the_stored_files_of_format_1(cli):
    """They are real runs with their paths changed. Never rewrite them: users keep such files."""
    assert cli("report", STORED, "--out", "site").code == 0
    page = Path("site/index.html").read_text()
    for part in ("fixed in 4.47.0", 'class="timeline"', 'class="map"', 'class="chart"'):
        assert part in page
    assert cli("diff", STORED, "site").code == 0


def test_a_run_of_one_op_still_shows_the_defects_on_file_for_its_release(cli):
    old = {"transformers": Package("4.46.3")}
    backend = BackendRecord("transformers", "upstream", "transformers", packages=old)
    save("one", run(row(backend="transformers", package="transformers"), backends=[backend]))
    assert cli("report", "one", "--out", "site").code == 0
    page = Path("site/index.html").read_text()
    release = page.partition('id="release-transformers-4.46.3"')[2].partition("</section>")[0]
    assert 'href="#finding-llava-unpadding-rounds-down"' in release
    assert "finding-vllm" not in page
    assert f"{len(registry.every_op()) - 1} ops not run" in release


@pytest.mark.parametrize("command", [["report", "--out", "site"], ["diff"]], ids=lambda c: c[0])
def test_a_bad_path_or_file_is_named_and_nothing_is_written(cli, command):
    save("good", run(row()))
    Path("empty").mkdir()
    store.write_text("cut/results.json", Path("good/results.json").read_text()[:200])
    for path, code, cause in (("cut", 3, "truncated"), ("empty", 3, "holds no"), ("no", 2, "such")):
        ran = cli(*command, "good", path)
        assert ran.code == code
        assert f"error: {path}" in ran.text
        assert cause in ran.text
    assert not Path("site").exists()


def test_a_report_replaces_its_own_files_and_no_others(cli):
    save("a", run(row()))
    save("b", run(row("fail", backend="other")))
    store.write_text("site/CNAME", "mine")
    assert cli("report", "a", "b", "--out", "site").code == 0
    assert cli("report", "b", "--out", "site").code == 0
    assert not Path("site/runs").exists()
    assert Path("site/CNAME").read_text() == "mine"

    Path("site/summary.md").write_text("my edit")
    before = Path("site/index.html").read_text()
    ran = cli("report", "a", "--out", "site")
    assert (ran.code, "site/summary.md would be lost" in ran.text) == (2, True)
    assert Path("site/index.html").read_text() == before
    assert cli("report", "a", "--out", "site", "--overwrite").code == 0
    assert "conforms" in Path("site/summary.md").read_text()


def test_a_report_never_replaces_a_run(cli):
    save("a", run(row()))
    save("b", run(row("fail")))
    save("part", run(row(), shard=Shard(1, 2)))
    for _ in range(2):
        assert cli("report", "a", "--out", "a").code == 0
    assert cli("report", "b", "--out", "a").code == 2
    assert cli("report", "part", "--out", "part", "--overwrite").code == 2
    assert cli("report", "a", "b", "--out", "a").code == 0
    assert store.read_run("a") == run(row())


def test_a_report_inside_its_input_does_not_read_itself(cli):
    save("runs/a", run(row("fail")))
    assert cli("report", "runs", "--out", "runs/site").code == 0
    save("runs/a", run(row()))
    assert cli("report", "runs", "--out", "runs/site", "--exit-code").code == 0


def test_only_saved_cases_are_published(cli):
    store.write_text("private.json", "private")
    store.write_text("run/notes.json", "private")
    store.write_text("run/cases/real.json", "{}")
    Path("run/cases/link.json").symlink_to(Path("private.json").resolve())
    names = ("../private.json", "notes.json", "cases/link.json", "cases/real.json", "cases/no.json")
    rows = [row("fail", clause=n, failure=Failure("wrong", "", case_file=n)) for n in names]
    assert cli("report", save("run", run(*rows)), "--out", "site").code == 0
    assert [path.name for path in Path("site/cases").iterdir()] == ["real.json"]
    assert not Path("site/notes.json").exists()


def test_diff_lists_each_kind_of_change(cli):
    save("old", run(row(clause="a"), row("fail", clause="b"), row(clause="c")))
    save("new", run(row("fail", clause="a"), row(clause="b")))
    ran = cli("diff", "old", "new")
    assert ran.code == 1
    assert ran.text.splitlines() == [
        "Broke (1)",
        "  pass → fail  chunk_spans.a  port [default]",
        "      why: a wrong answer",
        "Stopped being checked (1)",
        "  pass → absent  chunk_spans.c  port [default]",
        "Fixed (1)",
        "  fail → pass  chunk_spans.b  port [default]",
        "1 broke, 1 fixed, 1 stopped being checked, 0 unchanged",
    ]
    assert "### Stopped being checked" in cli("diff", "old", "new", "--markdown").text
    assert cli("diff", "old", save("times", bench(timed(1)))).code == 3


def test_text_stays_text_in_the_terminal(cli):
    save("old", run(row()))
    save("new", everything(NASTY)[0])
    for ran in (cli("diff", "old", "new"), cli("report", "old", "new", "--out", "site")):
        assert "\\x1b[2J" in ran.text
        assert all(line.isprintable() and line[0] != "#" for line in ran.text.splitlines())
