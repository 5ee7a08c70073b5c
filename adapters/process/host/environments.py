"""Choosing the interpreter for a backend, and building one from its pins when there is none."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from importlib import metadata
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from portproof.adapters.backend import Pins, bundled
from portproof.adapters.process.host.target import Target
from portproof.adapters.process.protocol.cache import cache_dir
from portproof.adapters.process.protocol.devices import has_gpu
from portproof.adapters.signals import CannotCheck

#: Takes a line that says what is going on.
Progress = Callable[[str], None]
#: uv's exit code when nothing meets a requirement. Any other failure has another.
NO_SOLUTION = 1
_READY = "portproof-ready"
#: The variables that decide which wheels uv finds for the same pins.
_SOURCES = (
    *("UV_TORCH_BACKEND", "UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL", "UV_EXTRA_INDEX_URL"),
    *("UV_INDEX_STRATEGY", "UV_FIND_LINKS"),
)


def interpreter(target: Target, progress: Progress) -> tuple[str, str]:
    """The interpreter, and whether its environment is "named", "current" or "pinned"."""
    if target.python:
        return target.python, "named"
    if target.pins:
        return build(target.backend or "port", target.pins, progress), "pinned"
    if target.backend is None:
        return sys.executable, "current"
    name, backend = target.backend, bundled(target.backend)
    if target.source and backend.source_pins and target.version is None:
        if pins := backend.source_pins(target.source):
            return build(name, pins, progress), "pinned"
        return sys.executable, "current"
    if target.version is None and (backend.package == "portproof" or _installed(backend.package)):
        return sys.executable, "current"
    return build(name, backend.pins(target.version), progress), "pinned"


def build(name: str, pins: Pins, progress: Progress) -> str:
    """The interpreter of the cached environment with these pins, built first if need be.

    An environment counts only once its last file is written, so a build that was cut off is
    begun again. uv inherits the lock, which therefore outlives a host that is killed.
    """
    base = _base_python(pins)
    sources = [(name, os.environ[name]) for name in _SOURCES if os.environ.get(name)]
    sources += pins.files.items()
    left_out = list(pins.gpu_only) if pins.gpu_only and not has_gpu() else []
    identity = repr([base, list(pins.requirements), list(pins.without_deps), *sources, *left_out])
    folder = cache_dir() / "envs" / f"{name}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    python = folder / "bin" / "python"
    if (folder / _READY).exists() and python.exists():
        return str(python)
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with open(f"{folder}.lock", "w") as lock:
            progress(f"waiting for another build of {name}'s environment")
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not ((folder / _READY).exists() and python.exists()):
                shutil.rmtree(folder, ignore_errors=True)
                what = f"{name}'s environment"
                advice = "Without a network, name one that exists with --python. "
                # Away from the uv settings of the user's project.
                for step in _steps(pins, base, folder, left_out, progress):
                    run_uv(step, folder.parent, lock.fileno(), what, progress, advice)
                (folder / _READY).write_text(repr(pins))  # An index's address may hold a password.
    except OSError as error:
        raise CannotCheck(
            f"{name}'s environment could not be built in {folder}: {error}"
        ) from error
    return str(python)


def _base_python(pins: Pins) -> str:
    """This interpreter, or the nearest version that the pins have wheels for."""
    here = sys.version_info[:2]
    wanted = max(min(here, pins.newest_python or here), pins.oldest_python or (3, 0))
    return os.path.realpath(sys.executable) if wanted == here else ".".join(map(str, wanted))


def _steps(
    pins: Pins, base: str, folder: Path, left_out: Sequence[str], progress: Progress
) -> Iterator[list[str]]:
    """uv's arguments. Each step must have run before the next is asked for."""
    install = ["pip", "install", "--python", str(folder / "bin" / "python")]
    yield ["venv", "--no-project", "--python", base, str(folder)]
    if pins.without_deps:
        yield [*install, "--no-deps", *pins.without_deps]
    declared = _declared_in(folder, left_out) if pins.gpu_only else []
    # A mirror may lag behind a wheel's exact pins. An entry that needs what is missing is an error.
    missing = [one for one in declared if "==" in one and _not_found([*install, one], folder)]
    for one in missing:
        progress(f"the index does not have {one}, so it is left out")
    install += [*pins.requirements, *(one for one in declared if one not in missing), "numpy"]
    with tempfile.TemporaryDirectory() as private:
        for flag, text in filter(all, pins.files.items()):
            (file := Path(private, f"{flag.lstrip('-')}.txt")).write_text(text, "utf-8")
            install += [flag, str(file)]
        yield install


def _not_found(install: Sequence[str], folder: Path) -> bool:
    command = [find_uv("an environment"), *install, "--no-deps", "--dry-run"]
    return subprocess.run(command, cwd=folder.parent, capture_output=True).returncode == NO_SOLUTION


def _declared_in(folder: Path, left_out: Sequence[str]) -> list[str]:
    """What the wheels in an environment require, apart from their extras and from these globs."""
    wheels = metadata.distributions(path=list(map(str, folder.glob("lib/*/site-packages"))))
    required = (Requirement(line) for wheel in wheels for line in wheel.requires or ())
    return [
        str(one)
        for one in required
        if "extra" not in str(one.marker)
        and not any(fnmatchcase(canonicalize_name(one.name), glob) for glob in left_out)
    ]


def _installed(package: str) -> bool:
    try:
        metadata.distribution(package)
    except metadata.PackageNotFoundError:
        return False
    return True


def find_uv(what: str, advice: str = "") -> str:
    with suppress(ImportError, FileNotFoundError):
        import uv

        return uv.find_uv_bin()
    if found := shutil.which("uv"):
        return found
    raise CannotCheck(f"building {what} needs uv, which is not installed. {advice}".strip())


def run_uv(
    arguments: Sequence[str],
    folder: Path,
    lock: int,
    what: str,
    progress: Progress,
    advice: str = "",
) -> None:
    """One step of building `what`. uv inherits the lock. Raises `CannotCheck`."""
    last: deque[str] = deque(maxlen=20)
    progress(f"building {what}")
    with subprocess.Popen(
        [find_uv(what, advice), "--color", "never", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        pass_fds=[lock],
        start_new_session=True,
    ) as process:
        try:
            for line in process.stdout or ():
                last.append(line.decode(errors="replace").rstrip())
                if not last[-1].startswith(" +"):
                    progress(f"building {what}: {last[-1].strip()}")
            process.wait()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
    if process.returncode:
        raise CannotCheck(f"{what} could not be built. {advice}uv said:\n" + "\n".join(last))
