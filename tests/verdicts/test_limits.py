"""A few bytes from a port or a file cannot cost the host its memory, or leave processes behind."""

import signal
import subprocess
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from helpers import PORTPROOF, ROOT, portproof
from verdicts.miniatures import port, row, spans_after

from portproof.conformance import known
from portproof.conformance.discovery import registry
from portproof.conformance.errors import UsageError
from portproof.conformance.files import casefile


@pytest.mark.parametrize("clause", ["matches-reference", "every-length", "repeats"])
@pytest.mark.parametrize(
    "result",
    ["np.zeros((10**7, 2), np.int64)", "[(0, 1)] * 10**7", "iter(lambda: (0, 1), None)"],
    ids=["array", "list", "endless"],
)
def test_a_huge_result_fails_without_reaching_the_host(tmp_path, clause, result):
    tracemalloc.start()
    found = row(tmp_path, spans_after(f"return {result}"), f"chunk_spans.{clause}", memory=0.6)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (found.verdict, found.cases, peak < 50e6) == ("fail", 1, True)
    assert "far too large" in found.failure.message


def test_a_result_as_large_as_a_convention_allows_is_judged_by_its_values(tmp_path, monkeypatch):
    monkeypatch.setattr(registry.op("chunk_spans"), "largest", lambda **case: np.zeros(4 * 10**6))
    port = spans_after("return np.zeros((2 * 10**6, 2), np.int8)")
    found = row(tmp_path, port, "chunk_spans.matches-reference", no_shrink=True)
    assert found.verdict == "fail" and "far too large" not in found.failure.message


def test_a_small_case_reserves_little():
    path = ROOT / "tests" / "verdicts" / "format_1" / "case.json"
    casefile.load(path)
    tracemalloc.start()
    casefile.load(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10e6


ENTRY = '[[known]]\nclause = "chunk_spans.repeats"\nreason = "r"\n'
CASE = ENTRY + "case = {{ num_samples = {}, chunk_samples = 1, min_tail_samples = 0 }}\n"


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CASE.format(57_600_000_000), "more than the limit"),
        (CASE.format(500_000_000), "more than the limit"),
        (CASE.format(1) + 'region = "[0] * 10**10"', "its region takes more than the limit"),
        (".".join("a" * 30_000) + " = 1", "not valid TOML"),
    ],
    ids=["hours", "gigabytes", "region", "key"],
)
def test_a_costly_known_failure_is_refused(tmp_path, text, words):
    (tmp_path / "known.toml").write_text(text)
    with pytest.raises(UsageError, match=words):
        known.read(tmp_path / "known.toml")


@pytest.mark.parametrize(
    ("command", "name", "content"),
    [
        (["check"], "libe.so", b"\x7fELF\0\0"),
        (["bench", "numpy", "--against"], "bench.json", b'{"complete": true}'),
    ],
)
def test_a_file_that_is_not_python_is_not_run(tmp_path, command, name, content):
    (tmp_path / name).write_bytes(content)
    ran = portproof(*command, name, "--op", "chunk_spans", cwd=tmp_path)
    assert (ran.code, f"{name} is not Python source" in ran.text) == (2, True), ran.text


def until(condition):
    deadline = time.monotonic() + 300
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.05)
    return condition()


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_killing_the_host_ends_the_port_s_children(tmp_path):
    source = """
        import subprocess
        kinds = [{}, {"start_new_session": True}, {"env": {}}]
        children = [subprocess.Popen(["/bin/sleep", "400"], **kind).pid for kind in kinds]
        open("starting", "w").write(" ".join(map(str, children)))
        os.rename("starting", "children")
        time.sleep(400)
    """
    command = [*PORTPROOF, "check", port(tmp_path, source), "--op", "chunk_spans"]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as host:
        assert until((tmp_path / "children").exists)
        host.send_signal(signal.SIGKILL)
    children = (tmp_path / "children").read_text().split()
    assert until(lambda: not any(map(is_running, children)))
