"""Faults of the run itself. Nothing hangs, no process is left, and none ends in exit 0."""

import json
import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest
from helpers import PORTPROOF
from verdicts.miniatures import SPANS, port, row, rows, spans_after

from portproof.reports.store import read_run

NOTE_PID = "open({path!r}, 'a').write(f'{{os.getpid()}} ')\n"


def alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def eventually(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def assert_all_gone(path):
    pids = path.read_text().split()
    assert pids
    eventually(lambda: not any(map(alive, pids)))


@pytest.mark.parametrize(
    ("statement", "options", "kind", "words"),
    [
        ("import ctypes; ctypes.string_at(0)", {}, "crashed", "SIGSEGV"),
        ("os._exit(0)", {}, "crashed", "exited with status 0"),
        ("sys.exit(0)", {}, "raised", "sys.exit(0)"),
        ("raise KeyboardInterrupt", {}, "raised", "KeyboardInterrupt"),
        ("time.sleep(600)", {"timeout": 2}, "hung", "within 2 s"),
        ("os.kill(os.getpid(), signal.SIGSTOP)", {"timeout": 2}, "hung", "within 2 s"),
        ("while True: print('x' * 10000)", {"timeout": 2}, "hung", "within 2 s"),
        ("[b'x' * 2**20 for _ in range(2000)]", {"memory": 0.2}, "crashed", "0.2 GiB of memory"),
        ("input()", {}, "raised", "EOFError"),
        ("os.closerange(3, 256); time.sleep(600)", {}, "crashed", "closed its pipe"),
        ("os.fork() and os._exit(0); time.sleep(600)", {}, "crashed", "exited with status 0"),
    ],
)
def test_the_clause_fails_and_the_run_goes_on(tmp_path, statement, options, kind, words):
    source = spans_after(f"if case['num_samples'] == 0:\n    {statement}")
    clauses = ("empty-clip", "exact-on-long-clips")
    first, second = rows(tmp_path, source, "chunk_spans", *clauses, **options).values()
    assert (first.verdict, first.failure.kind, second.verdict) == ("fail", kind, "pass")
    assert words in first.failure.message
    assert len(first.failure.detail or "") < 10_000


@pytest.mark.parametrize("statement", ["time.sleep(600)", "os.abort()"])
def test_a_hang_or_crash_shows_where_the_port_was(tmp_path, statement):
    assert 'port.py", line' in row(tmp_path, spans_after(statement), timeout=2).failure.detail


@pytest.mark.parametrize(
    "statement",
    [
        "print('x' * 3_000_000); os.write(2, bytes(range(256)))",
        "sys.stdin.read()",
        "os.fork()",
        "sys.stdout.close()",
        "os.chdir('/')",
    ],
)
def test_a_right_port_with_bad_manners_passes(tmp_path, statement):
    assert row(tmp_path, spans_after(statement), "chunk_spans.empty-clip").verdict == "pass"


def test_a_port_that_always_hangs_is_given_up(tmp_path):
    found = list(rows(tmp_path, spans_after("time.sleep(600)"), timeout=0.5).values())
    assert [r.verdict for r in found] == ["fail"] * 2 + ["error"] * (len(found) - 2)
    assert "hung 2 times" in found[-1].message


def test_a_port_that_always_crashes_is_given_up(tmp_path):
    source = "def backtrack_beams(**case): os.abort()\nbacktrack_beams__other = beams"
    found = rows(tmp_path, source, "backtrack_beams").values()
    assert sum(r.failure is not None for r in found) <= 10
    assert not any(r.verdict == "pass" for r in found)


def test_a_daemon_that_the_port_started_is_not_left(tmp_path):
    pids = tmp_path / "pids"
    daemon = f"if not os.fork():\n    os.setsid()\n    {NOTE_PID.format(path=str(pids))}"
    wait = f"    time.sleep(600)\nwhile not os.path.exists({str(pids)!r}): time.sleep(0.1)\n"
    assert row(tmp_path, daemon + wait + "time.sleep(0.2)\n" + SPANS).verdict == "pass"
    assert_all_gone(pids)


@pytest.mark.parametrize(
    ("number", "jobs"),
    [(signal.SIGINT, 1), (signal.SIGTERM, 1), (signal.SIGTERM, 2), (signal.SIGKILL, 1)],
)
def test_an_interrupted_run_keeps_what_it_has(tmp_path, number, jobs):
    pids = tmp_path / "pids"
    stall = f"if case['num_samples'] > 2**30:\n    {NOTE_PID.format(path=str(pids))}"
    path = port(tmp_path, spans_after(stall + "    time.sleep(600)"))
    command = [*PORTPROOF, "check", path, "--op", "chunk_spans", "--out", "out", f"--jobs={jobs}"]
    process = subprocess.Popen(
        [*command, "--clause", "empty-clip", "--clause", "exact-*"],
        cwd=tmp_path,
        stdout=subprocess.DEVNULL,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: pids.exists() and pids.read_text())
    process.send_signal(number)
    assert process.wait(120) == (-9 if number == signal.SIGKILL else 130)
    run = read_run(tmp_path / "out")
    assert not run.complete
    if (number, jobs) in ((signal.SIGINT, 1), (signal.SIGTERM, 1)):
        assert [(r.clause, r.verdict) for r in run.results] == [("chunk_spans.empty-clip", "pass")]
    assert_all_gone(pids)


@pytest.mark.parametrize("room", [0, 2000])
def test_a_full_disk_is_exit_3_and_leaves_no_half_file(tmp_path, room):
    """The limit on a file's size stands in for the disk, and fails a write in the same way."""
    done = subprocess.run(
        [*PORTPROOF, "check", "--op", "chunk_spans", "--out", "out"],
        cwd=tmp_path,
        env={**os.environ, "PYTHONDONTWRITEBYTECODE": "1"},
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode == 3
    assert "File too large" in done.stdout + done.stderr
    files = list((tmp_path / "out").iterdir())
    assert [json.loads(file.read_text())["complete"] for file in files] == [False] * bool(room)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("import not_installed_here", "No module named 'not_installed_here'"),
        ("def chunk_spans(:", "SyntaxError"),
        ("os.abort()", "SIGABRT"),
        ("sys.exit(0)", "sys.exit(0)"),
        ("time.sleep(600)", "no answer within"),
        ("ARRAYS = 'jax'", "ARRAYS is 'jax'"),
    ],
)
def test_a_port_that_cannot_start_says_why(tmp_path, source, words):
    from portproof.adapters.signals import CannotCheck
    from portproof.conformance.verdicts.options import Options

    options = Options(start_timeout=2 if "sleep" in source else 600)
    with pytest.raises(CannotCheck) as caught, options.session(str(port(tmp_path, source))) as it:
        it.start()
    assert words in str(caught.value)
