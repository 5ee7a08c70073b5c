"""`BACKEND@FILE`, and two of them side by side."""

import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import check, write_port

from portproof.adapters.process.host.target import parse_target
from portproof.conformance.errors import UsageError
from portproof.conformance.files.lockfiles import described
from portproof.conformance.run import upgrade
from portproof.reports import store
from portproof.reports.format.finding import Finding

INDEX = (
    'source = { registry = "https://index.example/simple" }\nsdist = { url = "https://x/a.zip" }'
)
UV_LOCK = f"""version = 1
requires-python = ">=3.10"
[[package]]
name = "mine"
source = {{ editable = "." }}
dependencies = [
    {{ name = "transformers", version = "5.0.0", marker = "sys_platform == 'linux'" }},
    {{ name = "transformers", version = "4.0.0", marker = "sys_platform != 'linux'" }},
    {{ name = "pywin32", marker = "sys_platform == 'win32'" }},
]
optional-dependencies = {{ serve = [{{ name = "vllm", extra = ["audio"] }}] }}
dev-dependencies = {{ dev = [{{ name = "ruff" }}] }}
[[package]]
name = "vllm"
version = "0.30.0"
{INDEX}
dependencies = [{{ name = "torch" }}]
optional-dependencies = {{ audio = [{{ name = "av" }}], other = [{{ name = "ruff" }}] }}
[[package]]
name = "torch"
version = "2.0+cpu"
source = {{ registry = "https://torch.example/cpu" }}
wheels = [
    {{ url = "https://torch.example/torch-2.0%2Bcpu-cp311-cp311-win_amd64.whl" }},
    {{ url = "https://torch.example/torch-2.0%2Bcpu-py3-none-any.whl" }},
]
[[package]]
name = "av"
version = "1.0"
source = {{ git = "https://git.example/av?branch=main#0123abc" }}
""" + "".join(
    f'[[package]]\nname = "{name}"\nversion = "{version}"\n{INDEX}\n'
    for name, version in [
        ("transformers", "5.0.0"),
        ("transformers", "4.0.0"),
        ("pywin32", "1"),
        ("ruff", "1"),
    ]
)


def target(tmp_path, text, name="uv.lock", backend="vllm"):
    (tmp_path / name).write_text(text)
    return described(parse_target(f"{backend}@{tmp_path / name}"))


def installed(found):
    return found.pins.files["--requirements"].splitlines()


def test_a_uv_lock_gives_what_this_machine_would_install(tmp_path):
    found = target(tmp_path, UV_LOCK, "old")
    assert installed(found) == [
        "--index-url https://index.example/simple",
        "av @ git+https://git.example/av@0123abc",
        "torch @ https://torch.example/torch-2.0%2Bcpu-py3-none-any.whl",
        "transformers==5.0.0",
        "vllm==0.30.0",
    ]
    assert found.notices == ("old takes mine from a folder, which was not installed",)
    assert found.anywhere == f"vllm@{tmp_path / 'old'}"
    assert installed(target(tmp_path, UV_LOCK, backend="transformers"))[1:] == [
        "transformers==5.0.0"
    ]


@pytest.mark.parametrize(
    ("table", "marker"), [("package", "markers"), ("packages", "marker"), ("package", "marker")]
)
def test_other_lockfiles_mark_each_package(tmp_path, table, marker):
    text = "".join(
        f'[[{table}]]\nname = "vLLM"\nversion = "{version}"\n{marker} = "os_name {is_} \'posix\'"\n'
        for version, is_ in [("0.30.0", "=="), ("0.29.0", "!=")]
    )
    assert installed(target(tmp_path, text, "poetry.lock")) == ["vllm==0.30.0"]


def test_the_lockfile_chooses_the_python(tmp_path):
    other = 12 if sys.version_info[1] != 12 else 11
    pins = target(tmp_path, UV_LOCK.replace(">=3.10", f"==3.{other}.*")).pins
    assert pins.oldest_python == pins.newest_python == (3, other)


def test_a_requirements_file_gains_only_what_the_backend_needs_and_it_lacks(tmp_path):
    (tmp_path / "pins.txt").write_text("torch==2.6.0\n")
    text = "--extra-index-url https://me:hunter2@x.example\ntransformers[torch]==4.46.3\n"
    alone = target(tmp_path, text, "r.txt", "transformers").pins
    assert any(pin.startswith("torchvision==") for pin in alone.requirements)
    found = target(tmp_path, text + "-c pins.txt\n-e .\n", "r.txt", "transformers")
    assert "torchvision" in found.pins.requirements
    assert installed(found) == text.splitlines() and "hunter2" not in repr(found)
    assert found.pins.files["--constraints"] == "torch==2.6.0"


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("r.txt", "transformers==5.0.0", "does not install vllm"),
        ("r.txt", "vllm @ file:///home/conda/vllm_1/work", "takes vllm from a folder"),
        ("pyproject.toml", "[project]\n", "name the project's lockfile"),
        ("environment.yml", "dependencies:\n  - vllm\n", "is a conda file"),
        ("uv.lock", UV_LOCK.replace(">=3.10", "<3.9"), "needs Python <3.9"),
        ("uv.lock", UV_LOCK.replace("!= 'linux'", "!= 'win32'"), "several versions of transf"),
        ("uv.lock", UV_LOCK.replace("== 'linux'", "is linux"), "not a lockfile that can be"),
    ],
    ids=range(7),
)
def test_a_file_that_does_not_describe_the_backend_is_refused(tmp_path, name, text, words):
    with pytest.raises(UsageError, match=words):
        target(tmp_path, text, name)


def wheel(folder, name, version, files):
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as file:
        about = f"{name}-{version}.dist-info"
        file.writestr(
            f"{about}/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
        )
        file.writestr(
            f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        )
        for path, text in {f"{about}/RECORD": "", **files}.items():
            file.writestr(path, text)


def test_two_files_side_by_side_end_with_what_broke_and_what_was_fixed(tmp_path):
    """Each release of a toy library miscounts another op. NumPy is the one that the tests have."""
    wheel(tmp_path, "numpy", "2", {"numpy.pth": f"{Path(np.__file__).parent.parent}\n"})
    for version in (1, 2):
        wheel(tmp_path, "toy", version, {"toy.py": f"RELEASE = {version}"})
    (tmp_path / "old.txt").write_text("toy==1\n")
    (tmp_path / "new.lock").write_text('[[package]]\nname = "toy"\nversion = "2"\n')
    source = """
        from toy import RELEASE
        from portproof.reference import qwen2_audio_tokens as qwen, whisper_frames as whisper
        def qwen2_audio_tokens(num_samples):
            return qwen.qwen2_audio_tokens(num_samples) + (RELEASE == 1)
        def whisper_frames(num_samples):
            return whisper.whisper_frames(num_samples) + (RELEASE == 2)
    """
    write_port(tmp_path, source)
    env = {"UV_FIND_LINKS": str(tmp_path), "UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}
    env |= {"PORTPROOF_CACHE": str(tmp_path / "cache"), "UV_CACHE_DIR": str(tmp_path / "uv")}
    sides = ("port.py@old.txt", "port.py@new.lock")
    ran = check(*sides, "--clause", "matches-reference", "--jobs", "1", cwd=tmp_path, env=env)
    assert ran.code == 1, ran.text
    ending = [line.partition("]: ") for line in ran.text.splitlines()[-6:-1]]
    assert ending[2][2] and ending[4][2]  # Each says what was wrong.
    assert [line for line, _, _ in ending] == [
        "From port.py@old.txt to port.py@new.lock:",
        "  Broke:",
        "    pass → fail: whisper_frames.matches-reference [default",
        "  Fixed:",
        "    fail → pass: qwen2_audio_tokens.matches-reference [default",
    ]

    # One of two known defects in a clause goes, and its verdict stays.
    run = store.read_run(ran.out)
    rows = [
        replace(row, verdict="known", findings=["stays", *["goes"] * (row.backend == sides[0])])
        for row in run.results
        if row.op == "whisper_frames"
    ]
    run = replace(run, results=rows, findings=[Finding("goes", "It goes")])
    said = [line.plain.strip() for line in upgrade.lines(run)]
    assert said[1:] == ["Broke: nothing", "Fixed:", "It goes [goes]"]
