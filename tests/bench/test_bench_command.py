"""`portproof bench` on small ports. A slow port is many times slower, so noise decides nothing."""

import json
import os
import signal
import subprocess
import time

import pytest
from helpers import PORTPROOF, portproof, write_port

from portproof.conformance.bench.plan import Plan, select
from portproof.conformance.bench.run import Bench
from portproof.conformance.discovery import registry
from portproof.conformance.verdicts.options import Options
from portproof.fixtures.workloads import SHAPES, Workload
from portproof.reports.store import read_bench

FRAMES = "def whisper_frames(num_samples):\n    return min(num_samples, 480000) // 160\n"
TOKENS = "def qwen2_audio_tokens(num_samples):\n    return 750\n"
SLOW = "import time\ndef whisper_frames(num_samples):\n    time.sleep(0.001)\n    return 3000\n"
WORKLOADS = registry.workloads()
CLIPS = select(WORKLOADS, ["whisper_frames", "qwen2_audio_tokens"], [], "quick")


def bench(tmp_path, head, base=None, workloads=CLIPS, pairs=2, **options):
    ports = [
        source and str(write_port(tmp_path, source, name))
        for source, name in ((head, "head.py"), (base, "base.py"))
    ]
    options = Options(backends=ports[:1], device="cpu", **options)
    running = Bench(Plan(options, workloads, against=ports[1], pairs=pairs, rounds=5))
    running.run()
    return running.result()


def outcomes(run):
    return {decision.op: decision.outcome for decision in run.gates[0].decisions}


def test_a_run_keeps_both_files_and_those_of_the_run_before(tmp_path):
    write_port(tmp_path, FRAMES)
    (tmp_path / "conftest.py").write_text("raise SystemExit('not for Portproof')")
    (tmp_path / "out").mkdir()
    (tmp_path / "out/bench.json").write_text("earlier")
    (tmp_path / "own.toml").write_text('[[workload]]\nop="whisper_frames"\nname="x"\nseconds=[2]')
    arguments = "bench", "port.py", "--workloads", "own.toml", "--out", "out"
    ran = portproof(*arguments, cwd=tmp_path, env={"PYTEST_ADDOPTS": "--benchmark-skip"})
    assert ran.code == 0, ran.text
    assert [path.read_text() for path in tmp_path.glob("out/bench.*.json")] == ["earlier"]
    run = read_bench(tmp_path / "out")
    assert [m.workload for m in run.measurements] == ["clip", "x-2"]
    theirs = json.loads((tmp_path / "out/pytest-benchmark.json").read_text())["benchmarks"]
    for ours, row in zip(run.measurements, theirs, strict=True):
        assert row["params"]["workload"] == ours.workload
        assert row["stats"]["median"] == pytest.approx(ours.timing.median)
        assert row["stats"]["rounds"] == ours.timing.samples
        assert row["stats"]["iterations"] == ours.timing.calls_per_sample
        assert 0 < ours.timing.q1 <= ours.timing.median <= ours.timing.p95


def test_a_slowdown_exits_4(tmp_path):
    write_port(tmp_path, SLOW, "head.py")
    write_port(tmp_path, FRAMES, "base.py")
    ran = portproof(
        "bench", "head.py", "--against", "base.py", "--pairs=5", "--rounds=5", cwd=tmp_path
    )
    assert ran.code == 4, ran.text
    assert "SLOWER: 1 slower" in ran.text


def test_each_pair_is_fresh_and_shares_one_core(tmp_path):
    log = tmp_path / "workers"
    note = (
        f"import os\nprint(os.getpid(), *os.sched_getaffinity(0), file=open({str(log)!r}, 'a'))\n"
    )
    run = bench(tmp_path, note + FRAMES, note + SLOW, pairs=5)
    assert (run.exit_code, outcomes(run)) == (0, {"whisper_frames": "faster"})
    pids, cores = zip(*map(str.split, log.read_text().splitlines()), strict=True)
    assert len(set(pids)) == 10
    assert cores[::2] == cores[1::2]
    assert [m.timing.samples for m in run.measurements] == [25, 25]


@pytest.mark.parametrize(
    ("head", "base"),
    [
        (FRAMES, FRAMES + TOKENS),
        (FRAMES + TOKENS, FRAMES),
        (FRAMES + TOKENS + "def unsupported(op, arguments): return 'qwen' in op", FRAMES + TOKENS),
        (FRAMES + TOKENS, FRAMES + TOKENS + TOKENS.replace("(", "__second(")),
    ],
    ids=["vanished", "no base", "declined", "entry vanished"],
)
def test_a_workload_that_did_not_run_never_passes(tmp_path, head, base):
    run = bench(tmp_path, head, base)
    assert (run.exit_code, outcomes(run)["qwen2_audio_tokens"]) == (3, "missing")


def test_a_base_that_does_not_start_exits_3(tmp_path):
    run = bench(tmp_path, FRAMES, "raise ImportError('no wheels')")
    assert run.exit_code == 3
    assert "no wheels" in run.backends[1].error


def test_a_fast_wrong_head_exits_1(tmp_path):
    run = bench(tmp_path, FRAMES.replace("160", "161"), SLOW)
    assert (run.exit_code, outcomes(run)) == (1, {"whisper_frames": "missing"})


@pytest.mark.parametrize(
    ("body", "status", "message", "code"),
    [
        ("return 749", "wrong", "expected 750, actual 749", 1),
        ("calls.append(1); return 750 + (len(calls) > 3)", "wrong", "after repeated calls", 1),
        ("return 750 + signals.is_timed()", "wrong", "after repeated calls", 1),
        ("raise KeyError('oops')", "failed", "oops", 1),
        ("calls.append(1); return 750 if len(calls) < 40 else os.abort()", "failed", "SIGABRT", 1),
        ("signals.ran_on('emulated'); return 750", "emulated", "emulator", 0),
    ],
)
def test_no_time_without_a_real_right_answer_and_the_run_goes_on(
    tmp_path, body, status, message, code
):
    head = "import os\nfrom portproof.adapters import signals\ncalls = []\n"
    run = bench(tmp_path, f"{head}def qwen2_audio_tokens(num_samples):\n    {body}\n{FRAMES}")
    bad, good = run.measurements
    assert (bad.status, bad.timing, good.status, run.exit_code) == (status, None, "timed", code)
    assert message in bad.message


def test_an_entry_that_hangs_is_waited_for_once(tmp_path):
    port = "import time\ndef chunk_spans(**arguments): time.sleep(100)"
    run = bench(
        tmp_path, port, workloads=select(WORKLOADS, ["chunk_spans"], [], "quick"), timeout=0.5
    )
    assert [m.status for m in run.measurements] == ["failed", "error", "error", "error"]


def test_what_was_asked_for_must_have_a_time(tmp_path):
    assert bench(tmp_path, "x = 1").exit_code == 3
    run = bench(tmp_path, FRAMES, ops=["whisper_frames", "qwen2_audio_tokens"])
    assert run.exit_code == 3
    assert "qwen2_audio_tokens has no time" in run.problems[0]


def test_a_generator_is_timed_to_its_end(tmp_path):
    port = """
        import time
        def chunk_spans(num_samples, chunk_samples, min_tail_samples):
            time.sleep(0.005)
            yield from ((n, n + chunk_samples) for n in range(0, num_samples, chunk_samples))
    """
    run = bench(tmp_path, port, workloads=select(WORKLOADS, [], ["chunk_spans.hour"], "quick"))
    assert run.measurements[0].timing.median >= 0.005


def test_weights_and_conversion_stay_out_of_the_time(tmp_path):
    log = tmp_path / "steps"
    port = f"""
        import numpy as np
        from portproof.adapters.signals import is_timed
        def note(step):
            print(step, is_timed(), file=open({str(log)!r}, "a"))
        def to_backend(array):
            note("convert")
            return array
        def prepare_embed_codes(text_table, audio_tables):
            note("prepare")
            return lambda codes: text_table[codes[:, 0]] + audio_tables[0][codes[:, 1]]
    """
    sizes = {"codebooks": 1, "hidden": 8, "text_rows": 9, "audio_rows": 9, "dtype": "float32"}
    workloads = [Workload(f"w{n}", "", SHAPES["embed_codes"](frames=n, **sizes)) for n in (1, 2)]
    run = bench(tmp_path, port, workloads=workloads)
    steps = [step for step in log.read_text().splitlines() if step != "convert True"]
    assert steps == (["convert False"] * 3 + ["prepare False"]) * 2
    timing = run.measurements[0].timing
    assert timing.outside is None
    assert timing.bytes_moved == 16 + 3 * 32
    assert timing.bandwidth_share == timing.bytes_moved / timing.median / timing.copy_bandwidth


def test_a_terminated_run_keeps_what_it_has(tmp_path):
    stall = "import os, time\ndef whisper_frames(num_samples):\n"
    stall += "    open('pid', 'w').write(str(os.getpid())); open('stalled', 'w'); time.sleep(300)\n"
    write_port(tmp_path, TOKENS + stall)
    with subprocess.Popen(
        [*PORTPROOF, "bench", "port.py", "--out", "out"], cwd=tmp_path
    ) as process:
        while not (tmp_path / "stalled").exists() and process.poll() is None:
            time.sleep(0.05)
        process.send_signal(signal.SIGTERM)
    run = read_bench(tmp_path / "out")
    assert (process.returncode, run.exit_code, run.complete) == (130, 130, False)
    assert [m.status for m in run.measurements] == ["timed", "error"]
    with pytest.raises(ProcessLookupError):
        os.kill(int((tmp_path / "pid").read_text()), 0)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "name a backend"), (["numpy", "--threshold", "0.05"], "write 5% or 0.05%")],
)
def test_bad_usage_exits_2(tmp_path, arguments, message):
    ran = portproof("bench", *arguments, cwd=tmp_path)
    assert (ran.code, message in ran.text) == (2, True), ran.text
