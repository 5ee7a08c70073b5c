"""Reading and writing a run's files."""

from __future__ import annotations

import contextlib
import dataclasses
import difflib
import json
import math
import os
import stat
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from portproof.reports.format import bench_model, model
from portproof.reports.format.bench_model import BENCH_FILE, BenchRun
from portproof.reports.format.model import Run
from portproof.reports.text import one_line, without_home

RESULTS_FILE = "results.json"
#: The largest file that is read. A run of every bundled backend takes a few megabytes.
MAX_BYTES = 128 * 2**20
MAX_SHARDS = 10_000
#: Wider integers are written as hexadecimal text: many parsers refuse them, Python's too.
_WIDEST_INTEGER = 1000

T = TypeVar("T")
Where = str | os.PathLike[str]


class ResultsError(Exception):
    """Results that cannot be read or used. The message names the file and the cause."""


def to_json(value: Any) -> Any:
    """A model as JSON values. NaN and the infinities become "nan", "inf" and "-inf"."""
    return _strict(msgspec.to_builtins(value, str_keys=True, enc_hook=_plain))


def from_json(cls: type[T], data: Any) -> T:
    """A model from JSON values. Raises `ResultsError` for a wrong type or an unknown key."""
    made = _convert(cls, data)
    _require_kept(data, made, "", every_key=True)
    return made


def _plain(value: Any) -> Any:
    """NumPy's scalars and arrays as Python's, and whatever else as text."""
    plain = value.tolist() if hasattr(value, "tolist") else value
    return str(value) if type(plain) is type(value) else plain


def _strict(value: Any) -> Any:
    """With text in place of the numbers that JSON lacks, or that many parsers refuse."""
    if isinstance(value, dict):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_strict, value))
    if isinstance(value, float) and not math.isfinite(value):
        return repr(value)
    return hex(value) if isinstance(value, int) and value.bit_length() > _WIDEST_INTEGER else value


def _convert(cls: type[T], data: Any) -> T:
    """Unknown keys are passed over."""
    with contextlib.suppress(msgspec.ValidationError, UnicodeError):
        return msgspec.convert(data, cls)
    try:
        # Only lax conversion reads "inf" as a number. It would read "false" as a boolean too.
        made = msgspec.convert(data, cls, strict=False)
    except (msgspec.ValidationError, UnicodeError) as error:
        cause, _, where = str(error).partition(" - at `$")
        raise _mismatch(where.rstrip("`"), cause) from None
    _require_kept(data, made, "", every_key=False)
    return made


def _require_kept(given: Any, kept: Any, where: str, *, every_key: bool) -> None:
    """Require that a model holds just what it was made from."""
    if dataclasses.is_dataclass(kept):
        kept = {field.name: getattr(kept, field.name) for field in dataclasses.fields(kept)}
    if isinstance(given, dict) and isinstance(kept, dict):
        for key, item in given.items():
            if key in kept:
                _require_kept(item, kept[key], f"{where}.{key}", every_key=every_key)
            elif every_key:
                near = difflib.get_close_matches(str(key).lower(), kept, n=1)
                hint = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(kept)}"
                raise _mismatch(where, f"unknown key {key!r}; {hint}")
    elif isinstance(given, list) and isinstance(kept, list):
        for index, pair in enumerate(zip(given, kept, strict=True)):
            _require_kept(*pair, f"{where}[{index}]", every_key=every_key)
    elif _strict(given) != _strict(kept) or isinstance(given, bool) != isinstance(kept, bool):
        raise _mismatch(where, f"Expected `{type(kept).__name__}`, got {given!r:.60}")


def _mismatch(where: str, cause: str) -> ResultsError:
    return ResultsError(one_line(f"{where.lstrip('.')}: {cause}" if where else cause))


def write_bytes(path: Where, data: bytes) -> None:
    """Write a whole file, and its folder if need be, or raise `OSError` and change nothing."""
    target = Path(path)
    if target.exists() and not target.is_file():  # /dev/stdout or a pipe must not be replaced
        target.write_bytes(data)
        return
    target = target.resolve()
    partial = target.with_name(f".portproof-{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with partial.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def write_text(path: Where, text: str) -> None:
    """`write_bytes` in UTF-8. A lone surrogate, which has no encoding, is written as its escape."""
    write_bytes(path, text.encode("utf-8", "backslashreplace"))


def write_run(folder: Where, run: Run) -> Path:
    """Write `results.json`, and return its path."""
    return _write(Path(folder, RESULTS_FILE), run)


def write_bench(folder: Where, run: BenchRun) -> Path:
    """Write `bench.json`, and return its path."""
    return _write(Path(folder, BENCH_FILE), run)


def read_run(path_or_folder: Where) -> Run:
    """Read `results.json`. Raises `ResultsError`."""
    path = _file(path_or_folder, RESULTS_FILE)
    return _as_run(path, _load(path))


def read_bench(path_or_folder: Where) -> BenchRun:
    """Read `bench.json`. Raises `ResultsError`."""
    path = _file(path_or_folder, BENCH_FILE)
    return _as_bench(path, _load(path))


def read_either(path: Path) -> Run | BenchRun:
    """Read a file of either kind, whatever its name. Raises `ResultsError`."""
    data = _load(path)
    is_bench = isinstance(data, dict) and "measurements" in data
    return _as_bench(path, data) if is_bench else _as_run(path, data)


def dumps(run: Run | BenchRun) -> str:
    """A run's file: ASCII, with the format first and one line for each row, for grep and diff."""
    lines = []
    if isinstance(run, Run) and run.inputs:  # Labels may be private, and these files are published.
        bare = [dataclasses.replace(one, labels={}) for one in run.inputs.listed]
        run = dataclasses.replace(run, inputs=dataclasses.replace(run.inputs, listed=bare))
    for key, value in {"format": run.format, **without_home(to_json(run))}.items():
        if value and isinstance(value, list) and isinstance(value[0], dict):
            rows = ",\n  ".join(json.dumps(item, allow_nan=False) for item in value)
            lines.append(f' "{key}": [\n  {rows}\n ]')
        else:
            lines.append(f' "{key}": {json.dumps(value, allow_nan=False)}')
    return "{\n" + ",\n".join(lines) + "\n}\n"


def _write(path: Path, run: Run | BenchRun) -> Path:
    write_text(path, dumps(run))
    return path


def _file(where: Where, name: str) -> Path:
    return Path(where, name) if os.path.isdir(where) else Path(where)


def _bad(path: Path, cause: str) -> ResultsError:
    return ResultsError(one_line(f"{path}: {cause}"))


def _load(path: Path) -> Any:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise _bad(path, "not a regular file")
        if status.st_size > MAX_BYTES:
            raise _bad(path, f"too large: {status.st_size:,} bytes, and the limit is {MAX_BYTES:,}")
        raw = path.read_bytes()
    except OSError as error:
        raise _bad(path, f"cannot be read: {error.strerror}") from None
    if not raw.strip():
        raise _bad(path, "the file is empty")
    try:
        return without_home(json.loads(raw))
    except json.JSONDecodeError as error:
        text = error.doc.strip()
        at_end = error.pos >= len(error.doc.rstrip()) or not text.endswith("}")
        if text.startswith("{") and (at_end or error.msg.startswith("Unterminated")):
            raise _bad(path, f"truncated: the JSON stops short after {len(raw):,} bytes") from None
        raise _bad(path, f"not JSON: {error}") from None
    except UnicodeDecodeError:
        raise _bad(path, "not JSON: it is not text") from None
    except (ValueError, RecursionError):
        raise _bad(path, "not Portproof's: a value is too long or too deeply nested") from None


def _decode(path: Path, data: Any, cls: Any, newest: int, mark: str, command: str) -> Any:
    if not isinstance(data, dict) or type(data.get("format")) is not int or data["format"] < 1:
        raise _bad(path, f"not written by `portproof {command}`: it has no format number")
    if data["format"] > newest:
        raise _bad(
            path,
            f"format {data['format']} is newer than this release reads ({newest}); "
            "upgrade Portproof",
        )
    if mark not in data:
        raise _bad(path, f"not written by `portproof {command}`: it has no {mark!r}")
    try:
        # A later release may add keys without raising the format.
        return _convert(cls, data)
    except ResultsError as error:
        raise _bad(path, f"not valid: {error}") from None


def _once(path: Path, keys: Iterable[tuple[str, ...]]) -> None:
    for key, times in Counter(keys).items():
        if times > 1:
            raise _bad(path, f"not valid: {' '.join(key)} appears {times} times")


def _as_run(path: Path, data: Any) -> Run:
    run: Run = _decode(path, data, Run, model.FORMAT, "results", "check")
    if run.shard and not 1 <= run.shard.index <= run.shard.count <= MAX_SHARDS:
        raise _bad(path, f"not valid: there is no shard {run.shard.index}/{run.shard.count}")
    _once(path, (row.key for row in run.results))
    return run


def _as_bench(path: Path, data: Any) -> BenchRun:
    run: BenchRun = _decode(path, data, BenchRun, bench_model.FORMAT, "measurements", "bench")
    _once(path, (measurement.key for measurement in run.measurements))
    return run
