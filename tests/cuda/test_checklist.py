"""The GPU checklist, as far as it goes without a GPU."""

import json
from dataclasses import replace

import pytest
from helpers import portproof

from portproof.adapters.process.protocol import devices
from portproof.conformance import cli
from portproof.conformance.cli import flags
from portproof.conformance.cli.checklist import command
from portproof.conformance.run import checklist
from portproof.conformance.run.checklist import Step


def test_with_no_gpu_nothing_is_checked(tmp_path):
    ran = portproof("checklist", cwd=tmp_path, env={"CUDA_VISIBLE_DEVICES": ""})
    assert ran.code == 3
    assert "no GPU" in ran.text


def test_a_misspelt_step(tmp_path):
    ran = portproof("checklist", "--step", "memchek", cwd=tmp_path)
    assert ran.code == 2
    assert "memcheck" in ran.text


@pytest.fixture
def sanitizer(tmp_path, monkeypatch):
    """A compute-sanitizer that only runs its command."""
    program = tmp_path / "bin" / "compute-sanitizer"
    program.parent.mkdir()
    program.write_text(
        '#!/bin/sh\n[ "$1" = --help ] && exec echo "$SANITIZER_HELP"\n'
        'while [ "${1#--}" != "$1" ]; do shift 2; done\nexec "$@"\n'
    )
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(program.parent), prepend=":")


@pytest.mark.parametrize("name", [name for name in checklist.STEPS if name != "timer"])
def test_each_step_is_a_valid_command_for_a_gpu(tmp_path, sanitizer, name):
    _, _, verb, *arguments = checklist.plan(name, tmp_path, "full").arguments
    parsed = cli.group().commands[verb].make_context(verb, arguments).params
    assert parsed["device"] == "cuda"
    assert parsed["out"] == str(tmp_path / name)


@pytest.mark.parametrize("newer", [False, True])
def test_initcheck_covers_shared_memory_where_it_can(tmp_path, sanitizer, monkeypatch, newer):
    monkeypatch.setenv("SANITIZER_HELP", "--tool arg" + " --initcheck-address-space arg" * newer)
    for tool in ("initcheck", "memcheck"):
        command = " ".join(checklist.plan(tool, tmp_path, "quick").arguments)
        assert ("--initcheck-address-space all" in command) == (newer and tool == "initcheck")


def test_an_emulated_run_does_not_pass_for_a_sanitized_one(tmp_path, sanitizer):
    step = checklist.plan("memcheck", tmp_path, "quick")
    kept = [word for word in step.arguments if "--clause" not in word or "salm_tokens.re" in word]
    step = replace(step, arguments=[*kept, "--device", "cpu"])
    assert checklist.run(step, tmp_path) == ("not checked", "cuda was not seen to run on the GPU")
    assert "emulated" in (tmp_path / "memcheck.log").read_text()


@pytest.mark.parametrize(
    ("codes", "asked", "exit_code"),
    [
        ({}, None, 0),
        ({}, ["vllm"], 3),
        ({"timer": 3}, None, 3),
        ({"timer": 3, "check": 1}, None, 1),
    ],
)
def test_the_steps_decide_the_exit_code(tmp_path, monkeypatch, codes, asked, exit_code):
    def plan(name, folder, profile):
        obstacle = ("not installed", "") if name == "vllm" else None
        return Step(name, ["-Sc", f"raise SystemExit({codes.get(name, 0)})"], obstacle=obstacle)

    monkeypatch.setattr(devices, "choose_device", lambda asked, needs_torch: ("cuda", "a mock"))
    monkeypatch.setattr(checklist, "plan", plan)
    assert command(asked, flags.ProfileName.quick, str(tmp_path)) == exit_code
    steps = json.loads((tmp_path / "checklist.json").read_text())["steps"]
    assert list(steps) == (asked or list(checklist.STEPS))
