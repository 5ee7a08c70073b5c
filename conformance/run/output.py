"""The folder into which a run writes. What an earlier run left there is never destroyed."""

from __future__ import annotations

import contextlib
import fcntl
import itertools
import os
import time
from collections.abc import Iterator
from pathlib import Path

from portproof.conformance.errors import UsageError

HOME = Path(".portproof")


@contextlib.contextmanager
def run_folder(out: str | os.PathLike[str] | None, *files: str) -> Iterator[Path]:
    """`out`, or a new folder under `.portproof/runs`, held for this run alone.

    Any of `files` that is there already is renamed after the time at which it was written.
    """
    with contextlib.ExitStack() as stack:
        try:
            folder = _new_folder() if out is None else Path(out).expanduser()
            folder.mkdir(parents=True, exist_ok=True)
            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise UsageError(f"another run is writing to {folder}") from None
            except OSError:
                pass  # Some network file systems have no locks.
            for path in (folder / name for name in files):
                if os.path.lexists(path):
                    stem = f"{path.stem}.{_stamp(path.lstat().st_mtime)}"
                    names = (folder / f"{name}{path.suffix}" for name in _numbered(stem))
                    path.rename(next(name for name in names if not os.path.lexists(name)))
        except (FileExistsError, NotADirectoryError):
            raise UsageError(f"{out or HOME} is not a folder") from None
        yield folder


def _new_folder() -> Path:
    (HOME / "runs").mkdir(parents=True, exist_ok=True)
    with contextlib.suppress(FileExistsError), (HOME / ".gitignore").open("x") as file:
        file.write("*\n")
    for name in _numbered(_stamp(time.time())):
        with contextlib.suppress(FileExistsError):
            (folder := HOME / "runs" / name).mkdir()
            break
    return folder


def _stamp(seconds: float) -> str:
    return time.strftime("%Y%m%d-%H%M%S", time.gmtime(seconds))


def _numbered(stem: str) -> Iterator[str]:
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
