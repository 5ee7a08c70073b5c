"""A sample of the findings' scripts, in the default releases. `tox -e findings` runs them all."""

import pytest
from helpers import run

from portproof.adapters.backend import bundled
from portproof.adapters.process.host.environments import build
from portproof.conformance.known import catalogue
from portproof.conformance.upkeep import recording, scripts
from portproof.conformance.verdicts.options import Options

pytestmark = pytest.mark.upstream

#: Each has one that its default release shows, and one that it has fixed. vLLM's run its engine,
#: the first on a tiny checkpoint.
SAMPLE = {
    "faster-whisper": ["segment-starts-before-the-gap", "segment-ends-after-the-gap"],
    "transformers": ["qwen2-vl-samples-past-the-end", "whisper-mask-one-too-long"],
    "vllm": ["gemma3-newline-after-image", "vllm-penalty-counts-the-prompt"],
}


@pytest.mark.parametrize("backend", SAMPLE)
def test_they_show_what_the_record_says(backend):
    found = list(recording.look(backend, Options(device="cpu"), SAMPLE[backend]))
    assert {finding.id: result.shown for finding, _, result in found} == dict(
        zip(SAMPLE[backend], (True, False), strict=True)
    )
    for finding, version, result in found:
        assert version in (finding.seen_in if result.shown else finding.not_in)
        assert bool(result.worked_around) == (version in finding.worked_around_in)


def test_a_script_runs_as_a_user_would_run_it(tmp_path):
    (finding,) = (f for f in catalogue.bundled()[0] if f.id == SAMPLE["faster-whisper"][0])
    python = build("faster-whisper", bundled("faster-whisper").pins(None), print)
    ran = run([python, "-I", scripts.script_of(finding)], tmp_path)
    assert ran.code == 0 and finding.prints.strip() in ran.text
