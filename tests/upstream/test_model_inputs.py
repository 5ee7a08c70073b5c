"""`--inputs` with `--model`, and the real Hugging Face processors."""

import json

import media_files
import numpy as np
import pytest
import soundfile
from helpers import check, write_port

pytestmark = pytest.mark.upstream


def lines(ran):
    found = map(json.loads, (ran.out / "inputs.jsonl").read_text().splitlines())
    return {line["where"]: line for line in found}


def test_each_file_gets_its_tokens_and_one_that_the_processor_refuses_is_named(tmp_path):
    files = {
        "photo.jfif": media_files.picture("JPEG", 112, 168),
        "strip.png": media_files.picture("PNG", 2, 600),
        "film.mp4": media_files.video("mp4", "libx264", 20, 10, 56, 84),
    }
    (tmp_path / "media").mkdir()
    for name, data in files.items():
        (tmp_path / "media" / name).write_bytes(data)
    ran = check("transformers", "--model", "qwen2_5_vl", "--inputs", "media", cwd=tmp_path)
    assert ran.code == 3, ran.text
    assert "cannot be processed by the processor of qwen2_5_vl: strip.png" in ran.text
    assert {name: (line["verdict"], line.get("tokens")) for name, line in lines(ran).items()} == {
        "photo.jfif": ("right", {"qwen2_5_vl": 24}),
        "strip.png": ("unjudged", None),
        "film.mp4": ("right", {"qwen2_5_vl": 12}),
    }
    checked = {row["op"] for row in ran.rows if row["verdict"] == "pass"}
    assert checked == {"image_tokens", "video_tokens", "image_values", "video_values"}


def test_a_clip_is_counted_at_the_models_own_rate(tmp_path):
    (tmp_path / "media").mkdir()
    soundfile.write(tmp_path / "media" / "a.wav", np.zeros(600_000), 24_000)
    write_port(tmp_path, "def audio_tokens(num_samples): return 0")
    ran = check("port.py", "--model", "vibevoice_asr", "--inputs", "media", cwd=tmp_path)
    (affected,) = ran.results["inputs"]["listed"]
    assert affected["arguments"] == {"num_samples": 600_000}, ran.text
