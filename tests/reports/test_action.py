"""The GitHub Action's script, given what the runner would give it."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import helpers
import pytest
from report_samples import CORRECT_PORT, WRONG_PORT

DEFINITION = (helpers.ROOT / "action.yml").read_text()
DEFAULTS = {
    name: default.strip('"')
    for name, default in re.findall(
        r"^  ([\w-]+):\n.*\n    default: (.*)$", DEFINITION, re.MULTILINE
    )
}
QUICK = {"ops": "chunk_spans", "args": "--sweep-limit 50 --no-shrink"}


@pytest.fixture
def action(tmp_path):
    def call(**inputs):
        files = {name: tmp_path / name for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY")}
        for file in files.values():
            file.write_text("")
        variables = {name: str(path) for name, path in {**files, "RUNNER_TEMP": tmp_path}.items()}
        variables["ACTION_INPUTS"] = json.dumps(DEFAULTS | inputs)
        ran = helpers.run([sys.executable, helpers.ROOT / ".github/action.py"], tmp_path, variables)
        outputs = dict(x.split("=", 1) for x in files["GITHUB_OUTPUT"].read_text().splitlines())
        assert outputs["exit-code"] == str(ran.code)
        ran.out = Path(outputs["folder"])
        return ran, files["GITHUB_STEP_SUMMARY"].read_text()

    return call


def test_no_script_in_the_definition_holds_an_expression():
    scripts = re.findall(r"run: \|\n((?: {8}.*\n)+)", DEFINITION)
    assert len(scripts) == DEFINITION.count(" run:") == 2
    assert "${{" not in "".join(scripts)


def test_a_wrong_port_fails_the_step_and_its_name_stays_text(action, tmp_path):
    name = "my $(touch made) `port`; x.py"
    helpers.write_port(tmp_path, WRONG_PORT, name)
    ran, summary = action(backends=f"'{name}'", **QUICK)
    assert ran.code == 1, ran.text
    assert {row["backend"] for row in ran.rows} == {name}
    assert "1 op failing" in summary
    assert (ran.out / "junit.xml").exists()
    assert not (tmp_path / "made").exists()
    first, *_, last = ran.text.splitlines()
    assert last == f"::{first.removeprefix('::stop-commands::')}::"


def test_shards_pass_and_the_merge_decides(action, tmp_path):
    for name in ("a.py", "b.py"):
        helpers.write_port(tmp_path, CORRECT_PORT, name)
    shards = [action(backends="a.py\nb.py", shard=f"{n}/2", **QUICK)[0] for n in (1, 2)]
    assert [ran.code for ran in shards] == [0, 0]
    ran, summary = action(command="report", runs=str(shards[0].out))
    assert (ran.code, "shard 2/2 is missing" in summary) == (3, True)
    ran, summary = action(command="report", runs=" ".join(str(one.out) for one in shards))
    assert (ran.code, "2 ops conform" in summary) == (0, True)


@pytest.mark.parametrize(
    ("inputs", "cause"),
    [
        ({}, "check needs backends"),
        ({"backends": "numpy", "stirct": "true"}, "unknown input 'stirct'"),
        ({"backends": "numpy", "strict": "yes"}, "true or false"),
        ({"backends": "numpy", "command": "new"}, "must be check"),
        ({"backends": "'numpy"}, "quotation"),
        ({"backends": "--help"}, "--help"),
    ],
)
def test_a_bad_input_fails_the_step_and_is_named(action, inputs, cause):
    ran, _ = action(**inputs)
    assert ran.code in (2, 3)
    assert cause in ran.text


SCRIPT = runpy.run_path(str(helpers.ROOT / ".github/action.py"))


def test_the_definition_and_the_script_know_the_same_inputs():
    assert set(DEFAULTS) == SCRIPT["INPUTS"]


def test_own_ops_inputs_models_and_the_floor_become_flags():
    inputs = {"op-file": "a.py 'my ops.py'", "inputs": "my sizes.csv", "model": "gemma3\nllava"}
    words = SCRIPT["arguments"](DEFAULTS | inputs | {"backends": "x", "min-coverage": 0.9}, "out")
    assert set(words) - {"check", "--out=out", "--", "x"} == {
        *("--op-file=a.py", "--op-file=my ops.py", "--inputs=my sizes.csv"),
        *("--model=gemma3", "--model=llava", "--min-coverage=0.9"),
    }


def test_auto_is_the_changes_base_which_is_fetched(tmp_path, monkeypatch):
    def git(*arguments, cwd=tmp_path / "origin"):
        identity = "-c", "user.name=test", "-c", "user.email=test@localhost"
        return subprocess.check_output(["git", *identity, *arguments], cwd=cwd, text=True).strip()

    def commit(message, *parents):
        flags = [word for parent in parents for word in ("-p", parent)]
        return git("commit-tree", git("write-tree"), "-m", message, *flags)

    def against(event):
        (tmp_path / "event.json").write_text(json.dumps(event))
        inputs = {"command": "bench", "backends": "port.py", "against": "auto"}
        return SCRIPT["arguments"](DEFAULTS | inputs, "out")[1].removeprefix("--against=git:")

    git("init", "--quiet", "--initial-branch=main", "origin", cwd=tmp_path)
    old = commit("old")
    tip, head = commit("tip", old), commit("head", old)
    git("update-ref", "HEAD", commit("merge", tip, head))
    git("clone", "--quiet", "--depth=1", (tmp_path / "origin").as_uri(), "job", cwd=tmp_path)
    monkeypatch.chdir(tmp_path / "job")
    monkeypatch.setenv("GITHUB_EVENT_PATH", str(tmp_path / "event.json"))
    assert against({"pull_request": {"base": {"sha": old}, "head": {"sha": head}}}) == tip
    assert git("cat-file", "-t", tip, cwd=".") == "commit"
    assert against({"merge_group": {"base_sha": old}}) == against({"before": old}) == old
    for event in ({}, {"before": "0" * 40}, {"before": "--upload-pack=x"}):
        with pytest.raises(ValueError, match="needs a pull request"):
            against(event)
    with pytest.raises(SCRIPT["NoBase"], match="fetch-depth: 0"):
        against({"before": "1" * 40})
