"""`portproof wer` on a real Whisper. Needs the `speech` extra, espeak-ng and the model's hub."""

import json
import subprocess

import numpy as np
import pytest
from helpers import ROOT, portproof, write_port
from servers.mock_server import Mock

from portproof.conformance.bench.speech import audio
from portproof.conformance.bench.speech.manifest import Recording
from portproof.conformance.bench.speech.scores import Transcript, score, scored
from portproof.conformance.bench.speech.whisper import Whisper
from portproof.conformance.errors import UsageError

pytestmark = pytest.mark.speech


@pytest.fixture(scope="module")
def manifest(tmp_path_factory):
    """About 35 s: more than Whisper hears at once."""
    folder = tmp_path_factory.mktemp("speech")
    text = (ROOT / "benchmarks/speech.txt").read_text("utf-8").splitlines()[0]
    speak = ["espeak-ng", "-v", "en-us", "-s", "135", "-w", folder / "talk.wav", text]
    subprocess.run(speak, check=True)
    rows = [{"audio_filepath": "talk.wav", "text": said} for said in (text, "")]
    (folder / "manifest.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "manifest.jsonl"


def wer(tmp_path, *arguments):
    return portproof("wer", *arguments, "--model=openai/whisper-tiny", "--out=out", cwd=tmp_path)


def test_a_backend_s_own_spans_and_merge_decide_the_score(tmp_path, manifest):
    write_port(tmp_path, "def merge_overlap(pieces): return pieces[0]")
    strategies = [f"--strategy={name}" for name in ("chunk", "quiet", "overlap:20:4")]
    ran = wer(tmp_path, manifest, "numpy", "--merge=port.py", *strategies)
    assert ran.code == 0, ran.text
    document = json.loads((tmp_path / "out/wer.json").read_text())
    assert (document["complete"], document["unscored"]) == (True, 1)
    chunk, quiet, lossy = document["strategies"]
    assert chunk["chunks"] == quiet["chunks"] == 2
    assert max(chunk["wer"], quiet["wer"]) < 0.3
    assert lossy["deletions"] > 0.3 * lossy["words"]
    (transcript,) = chunk["transcripts"]
    assert chunk["rtfx"] == transcript["duration"] / transcript["time"]


def test_a_server_gets_each_recording_whole(tmp_path, manifest):
    said = json.loads(manifest.read_text().splitlines()[0])["text"]
    with Mock() as server:
        server.fault = lambda h, body: body is not None and h.reply(200, {"text": f"{said} extra"})
        ran = wer(tmp_path, manifest, server.address.replace("//", "//me:hunter2@"))
        assert ran.code == 0, ran.text
        stored = (tmp_path / "out/wer.json").read_text()
        (row,) = json.loads(stored)["strategies"]
        assert (row["insertions"], row["wer"]) == (1, 1 / row["words"])
        assert "hunter2" not in stored + ran.text
        sent = server.seen[-1]
        assert sent.path == "/v1/audio/transcriptions"
        assert len(sent.data) == pytest.approx(32_000 * row["audio_seconds"], abs=1000)

        server.fault = lambda h, body: body is not None and h.reply(500, {"error": "boom"})
        ran = wer(tmp_path, manifest, server.address)
        assert (ran.code, "line 1" in ran.text, "boom" in ran.text) == (1, True, True)


def test_a_merge_by_times_neither_repeats_nor_loses_the_overlap(tmp_path, manifest):
    ran = wer(tmp_path, manifest, "--strategy=timed:22:8")
    assert ran.code == 0, ran.text
    (timed,) = json.loads((tmp_path / "out/wer.json").read_text())["strategies"]
    assert (timed["chunks"], timed["merge"]["op"]) == (2, "merge_by_time")
    # The overlap holds about 20 words.
    assert max(timed["insertions"], timed["deletions"]) < 8


@pytest.mark.parametrize(
    ("port", "code", "message"),
    [
        ("def chunk_spans(num_samples, **_): return [(0, num_samples + 1)]", 1, "does not lie in"),
        ("x = 1", 3, "does not offer chunk_spans"),
    ],
)
def test_a_backend_that_cannot_cut_gets_no_score(tmp_path, manifest, port, code, message):
    write_port(tmp_path, port)
    ran = wer(tmp_path, manifest, "port.py", "--strategy=chunk")
    assert (ran.code, message in ran.text) == (code, True), ran.text
    assert not (tmp_path / "out/wer.json").exists()


def test_words_are_normalised_alike_however_they_were_typed():
    words = Whisper("openai/whisper-tiny", "cpu", 1).words
    assert (
        words("It\u2019s twenty-two\u00a0colours!")
        == words("it is 22 colors")
        == ["it", "is", "22", "colors"]
    )


def test_scores_are_totals_and_a_split_compound_is_no_error():
    transcripts = [
        Transcript("a", 10, 1, "a white paper on b c d e", "a whitepaper on b c d e", 1),
        Transcript("b", 30, 4, "f g", "x g h", 2),
    ]
    found = score(transcripts, str.split)
    assert (found.words, found.substitutions, found.insertions, found.deletions) == (10, 1, 1, 0)
    assert (found.wer, found.rtfx) == (0.2, 8)
    assert score([Transcript("a", 10, None, "a", "a", 1)], str.split).rtfx is None


def test_a_manifest_without_words_is_refused(tmp_path):
    with pytest.raises(UsageError, match="no text"):
        scored([Recording("line 1", tmp_path, "ignore time segment in scoring")], str.split)


def test_part_of_a_stereo_file_becomes_mono_at_16_khz(tmp_path):
    import soundfile

    path, levels = tmp_path / "steps.flac", np.repeat([0.2, 0.4, 0.8], 44_100)
    soundfile.write(path, np.stack([levels, 0 * levels], axis=1), 44_100)
    samples = audio.samples(Recording("line 1", path, "", offset=1, duration=1))
    assert samples.shape == (16_000,)
    assert samples[1000:-1000] == pytest.approx(0.2, abs=1e-3)
    with pytest.raises(UsageError, match=r"line 1: .*lasts 3\.00 s"):
        audio.extent(Recording("line 1", path, "", duration=3000))
    path.write_text("not audio")
    with pytest.raises(UsageError, match="cannot read"):
        audio.extent(Recording("line 1", path, ""))
