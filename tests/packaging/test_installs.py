"""Portproof as users get it: from a wheel or a git URL, far from the checkout."""

import os
import shutil
import sys

import pytest
import tomli
import uv
from helpers import ROOT, run

pytestmark = pytest.mark.package
UV = uv.find_uv_bin()
#: Further interpreters to install the wheel for, as a list like PATH.
PYTHONS = list(filter(None, os.environ.get("PORTPROOF_TEST_PYTHONS", "").split(os.pathsep)))


def succeeds(*command, cwd):
    ran = run(command, cwd)
    assert ran.code == 0, ran.text
    return ran.text


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The checkout's tracked files as they are now, in a repository of their own."""
    copy = tmp_path_factory.mktemp("repository")
    for name in filter(None, succeeds("git", "ls-files", "-z", cwd=ROOT).split("\0")):
        (copy / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / name, copy / name, follow_symlinks=False)
    identity = ("-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], [*identity, "commit", "-m", "Copy"]):
        succeeds("git", *command, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    """Built from the source distribution, so that both are complete."""
    folder = tmp_path_factory.mktemp("dist")
    succeeds(UV, "build", "--out-dir", folder, cwd=repository)
    (found,) = folder.glob("*.whl")
    return found


def install(what, python, folder):
    succeeds(UV, "venv", "--python", python, "env", cwd=folder)
    succeeds(UV, "pip", "install", "--python", "env", what, cwd=folder)
    return folder / "env" / "bin"


@pytest.mark.parametrize("python", [sys.executable, *PYTHONS])
def test_from_a_wheel(wheel, python, tmp_path):
    programs = install(wheel, python, tmp_path)
    ops = [] if python == sys.executable else ["--op", "gather_tree", "--op", "*_spans"]
    checks = [ops, ["cuda", "--op", "backtrack_beams"]]
    for number, arguments in enumerate(checks):
        succeeds(programs / "portproof", "check", *arguments, f"--out=runs/{number}", cwd=tmp_path)
    succeeds(programs / "portproof", "report", "runs", "--out", "site", cwd=tmp_path)
    assert "gather_tree" in (tmp_path / "site" / "index.html").read_text()
    for name in ("reference", "fixtures", "adapters", "conformance", "reports"):
        assert run([programs / "python", "-c", f"import {name}"], tmp_path).code == 1


def test_from_a_git_url(repository, tmp_path):
    programs = install(f"git+{repository.as_uri()}", sys.executable, tmp_path)
    assert "OK: " in succeeds(programs / "portproof", "check", "--op=gather_tree", cwd=tmp_path)


def test_the_example_op_from_a_wheel(wheel, tmp_path):
    """As a file, and then as a package of its own."""
    command = install(wheel, sys.executable, tmp_path) / "portproof"
    project = shutil.copytree(ROOT / "examples" / "paged_kv_cache", tmp_path / "project")
    right = (project / "port.py").read_text()
    (project / "wrong.py").write_text(right.replace(".astype(np.int64)", ""))
    assert "OK: " in succeeds(command, "check", "port.py", "--op-file", "ops.py", cwd=project)
    ran = run([command, "check", "wrong.py", "--op-file", "ops.py", "--out", "run"], project)
    assert ran.code == 1, ran.text
    (case,) = project.glob("run/cases/*matches-reference*")
    assert run([command, "replay", case], tmp_path).code == 1
    succeeds(command, "replay", case, project / "port.py", cwd=tmp_path)

    (project / "ops.py").rename(project / "kv_ops.py")
    (project / "pyproject.toml").write_text(
        '[project]\nname = "kv-ops"\nversion = "1"\n'
        '[project.entry-points."portproof.ops"]\nkv = "kv_ops"\n'
        '[tool.setuptools]\npy-modules = ["kv_ops"]\n'
    )
    succeeds(UV, "pip", "install", "--python", "env", project, cwd=tmp_path)
    succeeds(command, "check", project / "port.py", "--op", "slot_mapping", cwd=tmp_path)


def test_at_the_lowest_declared_versions(wheel, tmp_path):
    project = tomli.loads((ROOT / "pyproject.toml").read_text())["project"]
    succeeds(UV, "venv", "--python", sys.executable, "env", cwd=tmp_path)
    lowest = ("--resolution", "lowest-direct", "--only-binary", ":all:", *project["dependencies"])
    succeeds(UV, "pip", "install", "--python", "env", *lowest, wheel, cwd=tmp_path)
    command = tmp_path / "env" / "bin" / "portproof"
    assert "--op-file" in succeeds(command, "check", "--help", cwd=tmp_path)
    assert run([command, "check", "--no-such-flag"], tmp_path).code == 2
    ops = ("--op", "chunk_spans", "--op", "embed_codes")
    succeeds(command, "check", *ops, "--jobs", "2", "--out", "run", cwd=tmp_path)
    succeeds(command, "report", "run", "--out", "site", "--exit-code", cwd=tmp_path)
    (tmp_path / "media").mkdir()
    (tmp_path / "media" / "dot.pbm").write_bytes(b"P1 2 1 0 1")
    succeeds(command, "check", "--op", "llava_next*", "--inputs", "media", cwd=tmp_path)


def test_the_gpu_workflow_adds_what_the_runner_lacks_and_keeps_what_it_has(repository, tmp_path):
    workflow = (ROOT / ".github" / "workflows" / "gpu.yml").read_text()
    script = workflow.partition("name: Install\n        run: |\n")[2].partition("      - ")[0]
    succeeds(UV, "venv", "--seed", "--python", sys.executable, "runner", cwd=tmp_path)
    succeeds(UV, "pip", "install", "--python", "runner", "numpy", cwd=tmp_path)
    env = {
        "PATH": f"{tmp_path / 'runner' / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "RUNNER_TEMP": str(tmp_path),
        "GITHUB_PATH": str(tmp_path / "path"),
    }
    checkout = shutil.copytree(repository, tmp_path / "checkout", symlinks=True)
    ran = run(["bash", "-ec", script], checkout, env=env)
    assert ran.code == 0, ran.text
    python = f"{(tmp_path / 'path').read_text().strip()}/python3"
    where = "import numpy, msgspec; print(numpy.__file__, msgspec.__file__)"
    numpy, msgspec = succeeds(python, "-c", where, cwd=tmp_path).split()
    assert numpy.startswith(str(tmp_path / "runner")) and msgspec.startswith(str(tmp_path / "env"))
    no_gpu = {"CUDA_VISIBLE_DEVICES": ""}
    assert "no GPU" in run([python, "-m", "portproof", "checklist"], tmp_path, env=no_gpu).text
