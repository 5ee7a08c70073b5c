"""Runs the command line as a user would, and reads what it wrote."""

import json
import os
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import warm

ROOT = Path(__file__).parent.parent
PORTPROOF = [sys.executable, "-m", "portproof"]
_PLAIN = {"COLUMNS": "200", "NO_COLOR": "1"}


@dataclass
class Ran:
    code: int
    #: Standard output and standard error together.
    text: str
    #: The folder given as --out, if any.
    out: Path | None = None

    @property
    def results(self):
        return json.loads((self.out / "results.json").read_text())

    @property
    def rows(self):
        return self.results["results"]

    def row(self, clause, **fields):
        """The one row of this clause, named with or without its op."""
        (row,) = [
            row
            for row in self.rows
            if clause in (row["clause"], row["clause"].partition(".")[2])
            and all(row[name] == value for name, value in fields.items())
        ]
        return row

    def with_verdict(self, verdict):
        return [row["clause"] for row in self.rows if row["verdict"] == verdict]


def run(command, cwd, env=None, timeout=1800, input=""):
    done = subprocess.run(
        [str(word) for word in command],
        cwd=cwd,
        env={**os.environ, **_PLAIN, **(env or {})},
        input=input,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=timeout,
    )
    return Ran(done.returncode, done.stdout)


def portproof(*arguments, cwd, **options):
    """With any option, such as `env`, it starts a new interpreter."""
    if options or not warm.can_run():
        return run([*PORTPROOF, *arguments], cwd, **options)
    return Ran(*warm.run([str(word) for word in arguments], cwd, {**os.environ, **_PLAIN}))


def check(*arguments, cwd, **options):
    """`portproof check`, into a new folder under `cwd`."""
    out = Path(tempfile.mkdtemp(prefix="run-", dir=cwd))
    ran = portproof("check", *arguments, "--out", out, cwd=cwd, **options)
    ran.out = out
    return ran


def write_port(folder, source, name="port.py"):
    path = Path(folder) / name
    path.write_text(textwrap.dedent(source))
    return path


def holds(now, then):
    """Whether all that `then` has is in `now`, which may have more keys."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then
