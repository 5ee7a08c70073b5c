"""Portproof as users get it: from a wheel or a git URL, far from the checkout."""

import os
import shutil
import sys

import pytest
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
    checks = [[], ["cuda", "--op", "backtrack_beams"]]
    for number, arguments in enumerate(checks):
        succeeds(programs / "portproof", "check", *arguments, f"--out=runs/{number}", cwd=tmp_path)
    succeeds(programs / "portproof", "report", "runs", "--out", "site", cwd=tmp_path)
    assert "gather_tree" in (tmp_path / "site" / "index.html").read_text()
    for name in ("reference", "fixtures", "adapters", "conformance", "reports"):
        assert run([programs / "python", "-c", f"import {name}"], tmp_path).code == 1


def test_from_a_git_url(repository, tmp_path):
    programs = install(f"git+{repository.as_uri()}", sys.executable, tmp_path)
    assert "OK: " in succeeds(programs / "portproof", "check", "--op=gather_tree", cwd=tmp_path)
