"""The work of action.yml: run Portproof, write the report, and hand both to GitHub."""

from __future__ import annotations

import json
import os
import re
import secrets
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PORTPROOF = str(Path(sys.executable).with_name("portproof"))
OPTIONS = ("against", "python", "profile", "device", "shard", "inputs", "min-coverage")
OPTIONS += ("served-model",)
#: The flags that may be repeated.
LISTS = ("op-file", "model", "engine-arg")
INPUTS = {"backends", "runs", "command", "ops", "strict", "args", "artifact", *OPTIONS, *LISTS}


class NoBase(Exception):
    """The commit that a change is based on could not be fetched."""


def git(*arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)


def base_commit() -> str:
    """The commit that this pull request, merge group or push builds on, fetched if need be."""
    event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    if request := event.get("pull_request"):
        base = request["base"]["sha"]
        # GitHub checks out a merge into the branch's tip, which can be newer than the event's base.
        header = git("cat-file", "commit", "HEAD").stdout.partition("\n\n")[0]
        parents = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
        if parents[1:] == [request["head"]["sha"]]:
            base = parents[0]
        elif git("rev-parse", "HEAD").stdout.strip() == base:
            raise ValueError("against: auto found the base checked out, not the pull request")
    else:
        base = event.get("merge_group", {}).get("base_sha") or event.get("before") or ""
    if not re.fullmatch("[0-9a-f]{40,64}", base) or not base.strip("0"):
        raise ValueError("against: auto needs a pull request, a merge group or a later push")
    if git("cat-file", "-e", f"{base}^{{commit}}").returncode:
        is_shallow = git("rev-parse", "--is-shallow-repository").stdout.strip() == "true"
        fetched = git("fetch", "--no-tags", *["--depth=1"] * is_shallow, "origin", base)
        if fetched.returncode:
            said = fetched.stderr.strip()
            raise NoBase(f"the base {base} was not fetched; check out with fetch-depth: 0. {said}")
    return str(base)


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
    if (inputs["command"], inputs["against"]) == ("bench", "auto"):
        inputs["against"] = f"git:{base_commit()}"
    return [
        inputs["command"],
        *(f"--{name}={inputs[name]}" for name in OPTIONS if inputs[name]),
        *(f"--{name}={word}" for name in LISTS for word in shlex.split(inputs[name])),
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
    except NoBase as error:
        print(f"error: {error}", flush=True)
        return 3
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
