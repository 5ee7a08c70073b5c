"""Building a backend's environment, from wheels that the test makes."""

import os
import signal
import socket
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import pytest

from portproof.adapters.backend import Pins
from portproof.adapters.process.host import environments
from portproof.adapters.process.host.target import BadTarget, parse_target
from portproof.adapters.signals import CannotCheck

PINS = Pins(["toy==1"], without_deps=["extra==1"])


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    """uv sees only these wheels."""
    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    needed = {
        "extra": ["absent"],
        "stack": ["toy==1", "Fast_Kernels", "lost==2", "absent; extra == 'x'"],
    }
    for name in ("toy", "extra", "numpy", "stack", "fast_kernels"):
        with zipfile.ZipFile(tmp_path / f"{name}-1-py3-none-any.whl", "w") as wheel:
            needs = "".join(f"Requires-Dist: {one}\n" for one in needed.get(name, ()))
            about = f"Metadata-Version: 2.1\nName: {name}\nVersion: 1\n{needs}"
            wheel.writestr(f"{name}.py", "")
            wheel.writestr(f"{name}-1.dist-info/METADATA", about)
            wheel.writestr(f"{name}-1.dist-info/WHEEL", "Wheel-Version: 1.0\nTag: py3-none-any\n")
            wheel.writestr(f"{name}-1.dist-info/RECORD", "")
    monkeypatch.setenv("PORTPROOF_CACHE", str(tmp_path / "cache é"))
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "uv"))
    monkeypatch.setenv("UV_FIND_LINKS", str(tmp_path))
    monkeypatch.setenv("UV_NO_CONFIG", "1")
    monkeypatch.setenv("UV_OFFLINE", "1")


def build(progress=lambda line: None):
    return environments.build("toy", PINS, progress)


def works(python):
    return subprocess.run([python, "-c", "import toy, extra"]).returncode == 0


def test_it_is_built_once():
    first, second = [], []
    assert build(first.append) == build(second.append)
    assert works(build())
    assert (any("building" in line for line in first), second) == (True, [])


@pytest.mark.parametrize("name", ["UV_TORCH_BACKEND", "UV_DEFAULT_INDEX"])
def test_another_source_of_wheels_gets_another_environment(name, monkeypatch, tmp_path):
    first = build()
    monkeypatch.setenv(name, "cpu" if "TORCH" in name else str(tmp_path))
    assert build() != first


def test_a_wheels_own_dependencies_are_installed_and_its_kernels_only_beside_a_gpu(monkeypatch):
    pins, lines = Pins([], without_deps=["stack==1"], gpu_only=["*-kernels"]), []
    for has_gpu in (False, True):
        monkeypatch.setattr(environments, "has_gpu", lambda found=has_gpu: found)
        folder = Path(environments.build("stack", pins, lines.append)).parents[1]
        modules = {path.stem for path in folder.glob("lib/*/site-packages/[!_]*.py")}
        assert modules == {"stack", "toy", "numpy", *["fast_kernels"] * has_gpu}
    assert "the index does not have lost==2, so it is left out" in lines


def test_pins_may_ask_for_an_older_python(monkeypatch):
    monkeypatch.setenv("UV_PYTHON_DOWNLOADS", "never")
    assert works(environments.build("toy", replace(PINS, newest_python=(3, 99)), print))
    with pytest.raises(CannotCheck, match=r"3\.1\b"):
        environments.build("toy", replace(PINS, newest_python=(3, 1)), print)


def test_two_builds_at_once_make_one():
    lines = []
    with ThreadPoolExecutor() as pool:
        pythons = set(pool.map(build, [lines.append] * 2))
    assert [works(python) for python in pythons] == [True]
    assert sum("Creating virtual environment" in line for line in lines) == 1


def test_a_build_that_was_killed_is_begun_again():
    script = (
        "import os\n"
        "from portproof.adapters.backend import Pins\n"
        "from portproof.adapters.process.host.environments import build\n"
        f"build('toy', {PINS!r}, lambda line: 'Installed' in line and os.kill(os.getpid(), 9))"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    assert works(build())


def test_without_a_network_it_says_what_to_do(monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        monkeypatch.setenv("UV_DEFAULT_INDEX", index)
        monkeypatch.setenv("UV_HTTP_RETRIES", "0")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("UV_OFFLINE")
        with pytest.raises(CannotCheck, match=r"(?s)--python.*127\.0\.0\.1"):
            build()


def test_a_bare_name_takes_the_current_environment_when_it_is_there():
    assert environments.interpreter(parse_target("numpy"), print) == (sys.executable, "current")


def test_a_named_interpreter_wins_and_stays_a_link(tmp_path):
    link = tmp_path / "env@1" / "bin" / "python"
    link.parent.mkdir(parents=True)
    link.symlink_to(sys.executable)
    target = parse_target(f"vllm==0.33.0@{link.parent.parent}", python=sys.executable)
    assert (target.backend, target.version) == ("vllm", "0.33.0")
    assert environments.interpreter(target, print) == (str(link), "named")


def test_a_port_that_extends_a_backend_takes_its_environment(tmp_path):
    (path := Path(tmp_path / "my@port.py")).write_text('EXTENDS = "vllm==0.33.0"')
    target = parse_target(str(path))
    assert (target.backend, target.version, target.port) == ("vllm", "0.33.0", str(path))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("vlm==1", "did you mean vllm"),
        ("vllm==--index", "not a version"),
        ("missing.py", "not a file"),
        ("numpy@/no/python", "no Python interpreter"),
        ("/", "is a folder"),
    ],
)
def test_a_bad_backend_is_named(text, words):
    with pytest.raises(BadTarget, match=words):
        parse_target(text)
