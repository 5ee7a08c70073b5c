"""`bench --against git:REF`, on small repositories whose build needs nothing from an index."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import portproof, write_port

from portproof.adapters.process.host.checkouts import Repository
from portproof.adapters.process.host.target import parse_target
from portproof.adapters.signals import CannotCheck
from portproof.conformance.bench import sides

FRAMES = "def whisper_frames(num_samples):\n    return min(num_samples, 480000) // 160\n"
SLOW = "import time\n" + FRAMES.replace("return", "time.sleep(0.001); return")
TOKENS = "def qwen2_audio_tokens(num_samples):\n    return 750\n"
#: uv builds this itself, with no download.
PROJECT = """
    [project]
    name = "steps"
    version = "1"
    [build-system]
    requires = ["uv_build"]
    build-backend = "uv_build"
"""


def git(folder, *arguments):
    settings = ["user.name=test", "user.email=test@localhost", "protocol.file.allow=always"]
    flags = [word for setting in settings for word in ("-c", setting)]
    return subprocess.check_output(["git", *flags, *map(str, arguments)], cwd=folder, text=True)


def commit(folder):
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message", "Change")


def state(folder):
    """Every file's bytes, those of .git included."""
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.setenv("PORTPROOF_CACHE", str(tmp_path / "cache"))
    folder = tmp_path / "my repo"
    (folder / "src/steps").mkdir(parents=True)
    write_port(folder, PROJECT, "pyproject.toml")
    write_port(folder / "src/steps", FRAMES, "__init__.py")
    write_port(folder, "from steps import *\n")
    git(folder, "init", "--quiet", "--initial-branch=main")
    commit(folder)
    monkeypatch.chdir(folder)
    return folder


def bench(folder, *arguments, port="port.py", lend=True):
    out = folder.parent / "out"
    flags = [f"--out={out}", "--device=cpu", "--only=*.clip", "--rounds=5", "--pairs=2"]
    flags += [f"--python={sys.executable}"] * lend
    ran = portproof("bench", port, "--against=git:main", *flags, *arguments, cwd=folder)
    ran.run = json.loads((out / "bench.json").read_text()) if ran.code != 2 else None
    return ran


def build(ref="main", port="port.py", python=sys.executable):
    """What each side's interpreter finds as `steps`."""
    with contextlib.ExitStack() as stack:
        built = sides.Sides(parse_target(port, python), ref, stack, print).build()
        script = "import steps; print(open(steps.__file__).read(), end='')"
        return [
            subprocess.check_output([side.python, "-I", "-c", script], cwd=side.folder, text=True)
            for side in built
        ]


@pytest.mark.package
def test_an_equal_change_passes_and_a_slower_one_does_not(repository):
    """With environments of their own, for which NumPy comes from the index."""
    write_port(repository / "src/steps", FRAMES + "# The same.\n", "__init__.py")
    ran = bench(repository, "--threshold=100%", lend=False)
    assert ran.code == 0, ran.text
    write_port(repository / "src/steps", SLOW, "__init__.py")
    ran = bench(repository, "--pairs=5", lend=False)
    assert ran.code == 4, ran.text


@pytest.mark.package
def test_a_lent_build_tool_that_is_too_old_is_replaced(repository):
    """But one that the project accepts is not, so its failure stands."""
    lender = repository.parent / "lender"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", lender], check=True)
    (packages,) = lender.glob("lib/*/site-packages")
    for folder in ("setuptools", "setuptools-60.0.dist-info"):
        (packages / folder).mkdir()
    write_port(packages, "raise ValueError('too old')", "setuptools/__init__.py")
    write_port(packages, "Name: setuptools\nVersion: 60.0\n", "setuptools-60.0.dist-info/METADATA")

    def build_requiring(tool):
        project = PROJECT.replace('["uv_build"]', f'["{tool}"]')
        project = project.replace("uv_build", "setuptools.build_meta")
        write_port(repository, project, "pyproject.toml")
        commit(repository)
        return build(python=str(lender / "bin/python"))

    assert build_requiring("setuptools>=77") == [FRAMES, FRAMES]
    with pytest.raises(CannotCheck, match="too old"):
        build_requiring("setuptools>=60")


def test_a_slower_package_exits_4_and_nothing_of_the_users_is_touched(repository):
    write_port(repository, "staged", "notes.txt")
    git(repository, "add", "notes.txt")
    write_port(repository / "src/steps", SLOW, "new.py")
    write_port(repository / "src/steps", "from steps.new import *", "__init__.py")
    before = state(repository)
    ran = bench(repository, "--pairs=5")
    assert ran.code == 4, ran.text
    assert state(repository) == before
    assert ran.run["gates"][0]["commit"] == git(repository, "rev-parse", "main").strip()


@pytest.mark.parametrize(("head", "code"), [(FRAMES + TOKENS, 0), (TOKENS, 3)])
def test_an_added_op_is_told_and_passes_but_a_lost_one_does_not(repository, head, code):
    write_port(repository / "src/steps", head, "__init__.py")
    ran = bench(repository, "--threshold=1000%", "--op=qwen2_audio_tokens", "--op=whisper_frames")
    assert ran.code == code, ran.text
    assert "new since git:main, and so not compared: qwen2_audio_tokens.clip" in ran.text


def test_a_module_in_a_repository_with_no_project_is_each_sides_own(repository):
    (repository / "pyproject.toml").unlink()
    write_port(repository, FRAMES, "flat.py")
    commit(repository)
    write_port(repository, FRAMES.replace("160", "161"), "flat.py")
    ran = bench(repository, port="flat", lend=False)
    assert [m["status"] for m in ran.run["measurements"]] == ["wrong", "timed"], ran.text


def test_a_port_that_reaches_into_the_working_tree_is_not_compared(repository):
    reach = f"import sys\nsys.path.insert(0, {str(repository / 'src')!r})\nfrom steps import *\n"
    write_port(repository, reach)
    commit(repository)
    ran = bench(repository)
    assert ran.code == 3, ran.text
    assert "in place of their own builds" in ran.run["gates"][0]["decisions"][0]["message"]


def test_an_unknown_ref_exits_3(repository):
    ran = bench(repository, "--against=git:mian")
    assert (ran.code, "no branch, tag or commit named mian" in ran.text) == (3, True), ran.text


def test_the_base_is_built_once_and_the_head_each_time(repository, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(repository / "src"))
    assert build() == [FRAMES, FRAMES]
    (kept,) = repository.parent.glob("cache/sides/*/env")
    (kept / "mark").touch()
    write_port(repository / "src/steps", SLOW, "__init__.py")
    assert build() == [SLOW, FRAMES]
    assert (kept / "mark").exists()
    commit(repository)
    monkeypatch.setattr(sides, "KEPT_BASES", 1)
    assert build() == [SLOW, SLOW]
    assert not kept.exists()


@pytest.mark.parametrize("side", ["main", "the working tree"])
def test_a_build_that_fails_is_named_and_not_kept(repository, side):
    write_port(repository, PROJECT.replace('"1"', '"one"'), "pyproject.toml")
    if side == "main":
        commit(repository)
    for _ in range(2):
        with pytest.raises(CannotCheck, match=f"(?s){side} could not be built.*version"):
            build()


def test_a_port_that_the_base_lacks_is_named(repository):
    with pytest.raises(CannotCheck, match=r"main does not have new\.py"):
        build(port=write_port(repository, FRAMES, "new.py").name)


def test_a_bundled_backend_must_be_what_the_repository_builds(repository):
    with pytest.raises(CannotCheck, match="does not build transformers"):
        build(port="transformers")


def test_a_shallow_clone_and_a_plain_folder_say_what_to_do(repository, tmp_path):
    write_port(repository, "", "more")
    commit(repository)
    git(tmp_path, "clone", "--quiet", "--depth=1", repository.as_uri(), "shallow")
    clone = Repository(tmp_path / "shallow")
    with pytest.raises(CannotCheck, match=r"not in this shallow clone.*fetch-depth: 0"):
        clone.commit("main~1")
    git(clone.root, "checkout", "--quiet", "--detach")
    git(clone.root, "branch", "--delete", "main")
    clone.copy_commit(clone.commit("main"), tmp_path / "copy")
    assert git(tmp_path / "copy", "log", "--format=%s") == "Change\n"
    with pytest.raises(CannotCheck, match="no git repository"):
        Repository(Path(tmp_path.anchor))


def test_copies_have_tags_and_submodules_but_no_ignored_files(repository, tmp_path, monkeypatch):
    git(tmp_path, "clone", "--quiet", repository, "library")
    git(repository, "submodule", "add", "--quiet", tmp_path / "library", "vendor")
    write_port(repository, "*.so\n", ".gitignore")
    write_port(repository, "port.py export-ignore\n", ".gitattributes")
    commit(repository)
    git(repository, "tag", "v1.2")
    write_port(repository, "", "stale.so")
    write_port(repository / "vendor", "edited")
    before, head, base = state(repository), tmp_path / "a/b/head", tmp_path / "a/b/base"
    with monkeypatch.context() as patch:
        patch.setenv("GIT_INDEX_FILE", str(repository / ".git/index"))  # As in a hook.
        found = Repository(repository)
        found.copy_commit(found.commit("v1.2"), base)
        found.copy_working_tree(head)
    assert state(repository) == before
    assert [(side / "vendor/port.py").read_text()[:4] for side in (head, base)] == ["edit", "from"]
    assert [(head / "stale.so").exists(), (base / "port.py").exists()] == [False, True]
    assert git(base, "describe", "--tags", "--dirty") == "v1.2\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["port.py", "--against=git:"], "needs a branch"),
        (["numpy", "--against=git:main"], "the same at every commit"),
        (["port.py", "numpy", "--against=git:main"], "takes one port"),
    ],
)
def test_bad_usage_exits_2(repository, arguments, message):
    ran = portproof("bench", *arguments, cwd=repository)
    assert (ran.code, message in ran.text) == (2, True), ran.text
