"""The work of action.yml: run Portproof, write the report, and hand both to GitHub."""

from __future__ import annotations

import json
import os
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PORTPROOF = str(Path(sys.executable).with_name("portproof"))
OPTIONS = ("against", "python", "profile", "device", "shard")
INPUTS = {"backends", "runs", "command", "ops", "strict", "args", "artifact", *OPTIONS}


def arguments(given: dict[str, str], folder: Path) -> list[str]:
    """The command line for these inputs. Raises `ValueError` for a bad one."""
    inputs = dict.fromkeys(INPUTS, "") | {k.lower(): str(v).strip() for k, v in given.items()}
    if unknown := sorted(inputs.keys() - INPUTS):
        raise ValueError(f"unknown input {unknown[0]!r}; choose from {', '.join(sorted(INPUTS))}")
    if inputs["command"] not in ("check", "bench", "report"):
        raise ValueError(f"command must be check, bench or report, not {inputs['command']!r}")
    if inputs["strict"].lower() not in ("true", "false"):
        raise ValueError(f"strict must be true or false, not {inputs['strict']!r}")
    needed, other = ("runs", "backends") if inputs["command"] == "report" else ("backends", "runs")
    if not inputs[needed] or inputs[other]:  # With no backend, Portproof would check its own.
        raise ValueError(f"{inputs['command']} needs {needed}, and takes no {other}")
    inputs["python"] = shutil.which(inputs["python"]) or inputs["python"]
    return [
        inputs["command"],
        *(f"--{name}={inputs[name]}" for name in OPTIONS if inputs[name]),
        *(f"--op={op}" for op in inputs["ops"].replace(",", " ").split()),
        *(["--strict"] if inputs["strict"].lower() == "true" else []),
        *(["--exit-code"] if inputs["command"] == "report" else []),
        *shlex.split(inputs["args"]),
        f"--out={folder}",
        "--",
        *shlex.split(inputs[needed]),
    ]


def append(variable: str, text: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        file.write(text)


def run(folder: Path) -> int:
    try:
        command = arguments(json.loads(os.environ["ACTION_INPUTS"]), folder)
    except ValueError as error:
        print(f"error: bad input: {error}", flush=True)
        return 2
    code = subprocess.run([PORTPROOF, *command], check=False).returncode
    if any(word.startswith("--shard") for word in command):
        return code  # The job that merges the shards makes the report.
    if command[0] != "report" and any(folder.iterdir()):
        subprocess.run([PORTPROOF, "report", folder, "--out", folder], check=False)
    summary = folder / "summary.md"
    if summary.exists():
        append("GITHUB_STEP_SUMMARY", summary.read_text(encoding="utf-8"))
        return code
    return code or 3


def main() -> int:
    folder = Path(tempfile.mkdtemp(prefix="portproof-", dir=os.environ["RUNNER_TEMP"]))
    # The runner obeys lines that start with "::", and a backend may print anything.
    token = secrets.token_hex(16)
    print(f"::stop-commands::{token}", flush=True)
    try:
        code = run(folder)
    finally:
        print(f"\n::{token}::", flush=True)
    append("GITHUB_OUTPUT", f"exit-code={code}\nfolder={folder}\n")
    return code


if __name__ == "__main__":
    sys.exit(main())
