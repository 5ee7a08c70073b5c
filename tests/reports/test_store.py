import errno
import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from report_samples import NASTY, bench, everything, row, run, timed

from portproof.reports import store
from portproof.reports.format.finding import Finding
from portproof.reports.format.model import Failure, Shard
from portproof.reports.store import ResultsError
from portproof.reports.text import one_line, printable


def test_any_text_survives_a_round_trip(tmp_path):
    check, timings = everything(NASTY)
    assert store.read_run(store.write_run(tmp_path, check)) == check
    assert store.read_bench(store.write_bench(tmp_path, timings).parent) == timings
    assert (tmp_path / "results.json").read_bytes().isascii()


def test_what_json_has_no_word_for_is_written_as_text(tmp_path):
    odd = {"a": math.nan, "b": np.array([-np.inf, 1]), "c": np.int64(3), "d": 10**5000, "e": (1,)}
    failure = Failure("wrong", "", odd)
    path = store.write_run(tmp_path, run(row("fail", failure=failure), seconds=math.inf))
    json.loads(path.read_text(), parse_constant=pytest.fail)
    read = store.read_run(path)
    assert read.seconds == math.inf
    assert read.results[0].failure.arguments == {
        "a": "nan",
        "b": ["-inf", 1.0],
        "c": 3,
        "d": hex(10**5000),
        "e": [1],
    }


GOOD = store.dumps(run(row()))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("<html>", "not JSON"),
        (b"\x89PNG\xff\xfe\xfd", "not JSON"),
        ("[1, 2]", "no format number"),
        ('{"machine_info": {}, "benchmarks": []}', "no format number"),
        ('{"format": true, "results": []}', "no format number"),
        ('{"format": 1, "results": []}', "missing required field `started`"),
        ('{"format": 2}', "format 2 is newer"),
        ("[" * 100_000, "deeply nested"),
        (store.dumps(bench(timed(1))), "not written by `portproof check`"),
        (GOOD.replace('"pass"', '"PASS"'), r"results\[0\].verdict: Invalid enum value 'PASS'"),
        (GOOD.replace('"cases": 10', '"cases": true'), r"results\[0\].cases: Expected `int`"),
        (GOOD.replace('"complete": true', '"complete": "false"'), "complete: Expected `bool`"),
        (GOOD.replace('"cases": 10', '"cases": "10"'), r"cases: Expected `int`, got '10'"),
        (store.dumps(run(row(), row("fail"))), "appears 2 times"),
        (store.dumps(run(row(), shard=Shard(3, 2))), "no shard 3/2"),
        (store.dumps(run(row(), shard=Shard(1, 10**12))), "no shard"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "results.json"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(ResultsError, match=cause) as caught:
        store.read_run(tmp_path)
    assert str(caught.value).startswith(f"{path}: ")


def test_a_file_cut_at_any_byte_is_called_truncated(tmp_path):
    path = tmp_path / "results.json"
    for length in range(1, len(GOOD.rstrip())):
        path.write_text(GOOD[:length])
        with pytest.raises(ResultsError, match="truncated"):
            store.read_run(path)


def test_what_could_not_be_read_quickly_is_refused(tmp_path):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(store.MAX_BYTES + 1)
    os.mkfifo(tmp_path / "pipe")
    for name, cause in (("big", "too large"), ("pipe", "not a regular"), ("no", "No such file")):
        with pytest.raises(ResultsError, match=cause):
            store.read_run(tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_that_an_editor_saved_again_opens(tmp_path, encoding):
    (tmp_path / "results.json").write_bytes(GOOD.replace("\n", "\r\n").encode(encoding))
    assert store.read_run(tmp_path) == run(row())


def test_a_later_release_may_add_keys(tmp_path):
    (tmp_path / "results.json").write_text(GOOD.replace('"verdict"', '"novel": 1, "verdict"'))
    assert store.read_run(tmp_path) == run(row())


def test_from_json_does_not_ignore_a_misspelt_key():
    with pytest.raises(ResultsError, match="did you mean 'fixed_in'"):
        store.from_json(Finding, {"id": "a", "title": "b", "fixed-in": "1"})


def test_a_write_that_runs_out_of_room_leaves_the_old_file(tmp_path):
    path = store.write_run(tmp_path, run(row()))
    script = (
        "import resource, sys; from portproof.reports import store\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))\n"
        "store.write_text(sys.argv[1], 'x' * 5000)"
    )
    done = subprocess.run([sys.executable, "-c", script, path], capture_output=True, text=True)
    assert f"[Errno {errno.EFBIG}] File too large: '{path}'" in done.stderr
    assert list(tmp_path.iterdir()) == [path]
    assert store.read_run(path) == run(row())


def test_a_write_goes_through_a_link(tmp_path):
    (tmp_path / "link").symlink_to("real")
    store.write_text(tmp_path / "link", "é\ud800")
    assert (tmp_path / "real").read_text(encoding="utf-8") == "é\\ud800"


def test_printable_shows_what_would_drive_a_terminal():
    assert printable("a\x1b[2J\r\u202e\x9b\ud800\r\n\té") == "a\\x1b[2J\\r\\u202e\\x9b\\ud800\n\té"
    assert one_line("a\n\n  b" + "c" * 20, 8) == "a bcccc…"


def test_the_store_imports_no_heavy_library():
    script = (
        "import sys; before = set(sys.modules)\n"
        "import portproof.reports.store, portproof.reports.scores.outcome\n"
        "print(*{m.split('.')[0] for m in set(sys.modules) - before} - sys.stdlib_module_names)"
    )
    found = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert {*found} - {"typing_extensions"} == {"msgspec", "packaging", "portproof"}
