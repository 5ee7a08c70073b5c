"""Heads that are slower, wrong or not compared at all, in ways that a plain timer lets by.

Each slowdown is manyfold, so that noise decides nothing.
"""

import json
import shutil
import subprocess

import pytest
from helpers import portproof, write_port

HEADER = "import functools, itertools, time\nimport numpy as np\n"
WORK = """
def work(num_samples, seconds):
    time.sleep(seconds)
    return min(num_samples, 480000) // 160
"""
FRAMES = "def whisper_frames(num_samples):\n    return min(num_samples, 480000) // 160\n"
SCORE = """
def score(cum_log_probs, lengths, prompt_lengths, length_penalties):
    return (cum_log_probs / lengths ** length_penalties[:, None].astype(float)).astype("float32")
"""


def bench(folder, *arguments, op="whisper_frames", **options):
    flags = f"--op={op}", "--device=cpu", "--out=out", "--rounds=5"
    ran = portproof("bench", *flags, *arguments, cwd=folder, **options)
    ran.run = json.loads((folder / "out/bench.json").read_text())
    return ran


def gate(folder, head, base=FRAMES, pairs=5, **options):
    for name, source in (("head.py", head), ("base.py", base)):
        write_port(folder, HEADER + WORK + SCORE + source, name)
    return bench(folder, "head.py", "--against=base.py", f"--pairs={pairs}", **options)


def alone(folder, source, **options):
    write_port(folder, HEADER + WORK + SCORE + source)
    ran = bench(folder, "port.py", **options)
    return ran, ran.run["measurements"][0]


def test_a_cache_of_results_does_not_hide_a_slowdown(tmp_path):
    head = "@functools.cache\ndef whisper_frames(num_samples): return work(num_samples, 0.002)"
    ran = gate(tmp_path, head)
    assert ran.code == 4, ran.text


def test_an_op_of_ones_own_gets_varied_inputs_that_are_valid(tmp_path):
    own = """
        from portproof.conformance.authoring import results
        from portproof.conformance.authoring.clause import Op
        from portproof.fixtures.case import Cases, case
        def halve(size):
            "Half of an even size."
            if size % 2:
                raise ValueError("odd")
            return size // 2
        cases = Cases(lambda profile: [case("large", size=10**9)])
        op = Op(halve, group="Sizes", cases=cases, read=results.count)
        op.matches("matches-reference", "It is half.")
    """
    write_port(tmp_path, own, "own.py")
    port = (
        "@functools.cache\ndef halve(size): assert size % 2 == 0; work(0, 0.002); return size // 2"
    )
    write_port(tmp_path, HEADER + WORK + port)
    ran = bench(tmp_path, "port.py", "--op-file=own.py", op="hal*")
    assert ran.code == 0, ran.text
    assert ran.run["measurements"][0]["timing"]["median"] >= 0.002


def test_a_cache_by_contents_is_not_fast(tmp_path):
    port = """
seen = {}
def beam_score(**arrays):
    key = b"".join(array.tobytes() for array in arrays.values())
    if key not in seen:
        time.sleep(0.002)
        seen[key] = score(**arrays)
    return seen[key]
"""
    _, found = alone(tmp_path, port, op="beam_score")
    assert found["timing"]["median"] >= 0.002


def test_a_cache_by_address_is_wrong(tmp_path):
    port = """
seen = {}
def beam_score(**arrays):
    return seen.setdefault(arrays["lengths"].ctypes.data, score(**arrays))
"""
    ran, found = alone(tmp_path, port, op="beam_score")
    assert (ran.code, "new contents in the same buffers" in found["message"]) == (1, True)


MOVED = {
    "callable": "def whisper_frames(num_samples): return lambda: work(num_samples, 0.002)",
    "prepare": """
def prepare_whisper_frames(num_samples):
    frames = work(num_samples, 0.002)
    return lambda: frames
""",
    "lazy result": """
class whisper_frames:
    def __init__(self, num_samples): self.num_samples = num_samples
    def __index__(self): return work(self.num_samples, 0.002)
""",
}


@pytest.mark.parametrize("place", MOVED)
def test_work_outside_the_call_is_timed_and_shown(tmp_path, place):
    ran, found = alone(tmp_path, MOVED[place])
    assert found["timing"]["outside"] >= 0.002
    assert "port.py takes longer outside its call than in it" in ran.text


def test_work_moved_into_the_callable_is_gated(tmp_path):
    ran = gate(tmp_path, MOVED["callable"])
    assert ran.code == 4, ran.text
    assert "by the call with the work outside it" in ran.text


def test_a_stall_in_one_call_of_100_is_slower(tmp_path):
    head = """
calls = itertools.count(1)
def whisper_frames(num_samples):
    return work(num_samples, 0.0001 if next(calls) % 100 else 0.1)
"""
    ran = gate(tmp_path, head, "def whisper_frames(num_samples): return work(num_samples, 0.0001)")
    assert ran.code == 4, ran.text


def test_a_port_that_declines_the_varied_inputs_is_timed_with_a_notice(tmp_path):
    port = """
def unsupported(op, arguments): return arguments["num_samples"] % 16000 and "whole seconds only"
def whisper_frames(num_samples):
    assert num_samples % 16000 == 0
    return num_samples // 160
"""
    ran, _ = alone(tmp_path, port)
    assert (ran.code, "the inputs did not vary" in ran.text) == (0, True), ran.text


REEXPORT = "from steps.audio import whisper_frames\n"
WRAPPER = "from steps import audio\ndef whisper_frames(**a): return audio.whisper_frames(**a)\n"


def two_checkouts(folder, head, base):
    """A pull request with its base beside it, and the package in src/."""
    for root, port in ((folder, head), (folder / "base", base)):
        (root / "src/steps").mkdir(parents=True)
        write_port(root / "src/steps", "", "__init__.py")
        write_port(root / "src/steps", FRAMES, "audio.py")
        write_port(root, f"import sys\nsys.path.append({str(folder / 'src')!r})\n{port}")


@pytest.mark.parametrize(
    ("head", "base"), [(REEXPORT, REEXPORT), (WRAPPER, WRAPPER), (WRAPPER + "# New.", WRAPPER)]
)
def test_two_ports_that_import_one_package_are_not_compared(tmp_path, head, base):
    two_checkouts(tmp_path, head, base)
    ran = bench(tmp_path, "port.py", "--against=base/port.py")
    (decision,) = ran.run["gates"][0]["decisions"]
    assert (ran.code, decision["outcome"]) == (3, "missing")
    assert f"the same file, {tmp_path / 'src/steps/audio.py'}" in decision["message"]


@pytest.mark.skipif(not shutil.which("cc"), reason="it needs a C compiler")
def test_two_ports_that_load_one_library_are_not_compared(tmp_path):
    (tmp_path / "steps.c").write_text("int frames(int samples) { return samples / 160; }")
    subprocess.run(["cc", "-shared", "steps.c", "-o", "steps.so"], cwd=tmp_path, check=True)
    port = "import ctypes\nsteps = ctypes.CDLL('./steps.so')\n"
    port += "def whisper_frames(num_samples): return steps.frames(num_samples)"
    ran = gate(tmp_path, port, port)
    assert (ran.code, "steps.so" in ran.text) == (3, True), ran.text


@pytest.mark.parametrize(
    ("arguments", "compared"),
    [
        (["--against=port.py"], False),
        (["--against=port.py", "--allow-same-code"], True),
        (["--against=twin.py"], True),
    ],
)
def test_one_file_meets_itself_only_on_purpose(tmp_path, arguments, compared):
    for name in ("port.py", "twin.py"):
        write_port(tmp_path, FRAMES, name)
    ran = bench(tmp_path, "port.py", "--pairs=2", "--threshold=1000%", *arguments)
    assert ran.code == (0 if compared else 3), ran.text


LOADS = """
from portproof.reference.load_code_tables import load_code_tables as load
def load_code_tables(**case):
    time.sleep({})
    return load(**case)
"""


def whole_gate(folder, head, base):
    for name, source in (("head.py", head), ("base.py", base)):
        write_port(folder, HEADER + FRAMES + source, name)
    flags = "--against=base.py", "--device=cpu", "--pairs=3", "--rounds=3"
    return portproof("bench", "head.py", *flags, cwd=folder)


def test_a_slow_loader_does_not_pass_the_gate(tmp_path):
    ran = whole_gate(tmp_path, LOADS.format(0.05), LOADS.format(0))
    assert (ran.code in (3, 4), "load_code_tables" in ran.text) == (True, True), ran.text


def test_an_op_that_no_workload_times_does_not_pass_the_gate(tmp_path):
    untimed = "def image_tokens(height, width): return 7\n"
    ran = whole_gate(tmp_path, untimed, untimed)
    assert (ran.code != 0, "no workload times image_tokens" in ran.text) == (True, True), ran.text
