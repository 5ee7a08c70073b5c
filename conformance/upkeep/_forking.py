"""Runs findings' scripts in a stack's own interpreter, which need not have Portproof.

    python _forking.py FOLDER SCRIPT...

Importing a stack takes most of a script's time. So the scripts' opening imports run once, here, and
each script then runs whole in a fork. It leaves N.out, N.err and N.code in the folder. A script
that takes `--workaround` runs again with that, and leaves N--workaround.out and so on. If the
folder has a link N.model, the script finds that checkpoint in the variable MODEL.
"""

from __future__ import annotations

import ast
import contextlib
import os
import runpy
import signal
import sys
import traceback
from itertools import takewhile
from pathlib import Path

WORKAROUND = "--workaround"
_SECONDS = 1200
_IMPORTS = (ast.Import, ast.ImportFrom)


def opening(script: Path) -> list[ast.stmt]:
    """Its first statements that import or set environment variables, past any docstring."""
    tree = ast.parse(script.read_bytes())
    body = tree.body[1:] if ast.get_docstring(tree) else tree.body
    return list(takewhile(lambda one: isinstance(one, _IMPORTS) or _sets_a_variable(one), body))


def variables(script: Path) -> tuple[str, ...]:
    """What its opening sets. Only scripts that agree in this may share their imports."""
    return tuple(ast.unparse(one) for one in opening(script) if _sets_a_variable(one))


def _sets_a_variable(statement: ast.stmt) -> bool:
    return ast.unparse(statement).startswith("os.environ")


def _run(script: Path, stem: Path, *arguments: str) -> int:
    sys.stdout.flush()
    if pid := os.fork():
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    code = 1
    try:
        signal.alarm(_SECONDS)
        for descriptor, suffix in ((1, ".out"), (2, ".err")):
            os.dup2(os.open(stem.with_suffix(suffix), os.O_WRONLY | os.O_CREAT), descriptor)
        sys.argv[:] = [str(script), *arguments]
        runpy.run_path(str(script), run_name="__main__")
        code = 0
    except SystemExit as ending:
        code = int(bool(ending.code))
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(code)


def main() -> None:
    folder, *scripts = map(Path, sys.argv[1:])
    for script in scripts:
        names: dict[str, object] = {}
        for statement in opening(script):
            with contextlib.suppress(Exception):  # The script meets it again, and reports it.
                exec(ast.unparse(statement), names)
    for number, script in enumerate(scripts):
        os.environ.pop("MODEL", None)
        if (model := folder / f"{number}.model").exists():
            os.environ["MODEL"] = str(model.resolve())
        runs = [[], [WORKAROUND]] if WORKAROUND.encode() in script.read_bytes() else [[]]
        for arguments in runs:
            stem = folder / "".join([str(number), *arguments])
            stem.with_suffix(".code").write_text(str(_run(script, stem, *arguments)))


if __name__ == "__main__":
    main()
