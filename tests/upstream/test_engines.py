"""The five ops that run a tiny checkpoint, on transformers' pinned wheels."""

import json
import sys

import pytest
from helpers import check, portproof, run, write_port
from safetensors.numpy import load_file

pytestmark = pytest.mark.upstream

OPS = ["--op=generate", "--op=prompt_ids", "--op=*_values"]
#: The processor's own steps for LLaVA, but with a bilinear filter.
BILINEAR = """
    import numpy as np
    from PIL import Image

    def use_model(model):
        global SETTINGS
        SETTINGS = model.settings["image"]

    def image_values(path):
        image, side = Image.open(path), SETTINGS["crop_size"]["width"]
        width, height = (side * each // min(image.size) for each in image.size)
        pixels = np.asarray(image.resize((width, height), Image.BILINEAR)) / 255
        top, left = (height - side) // 2, (width - side) // 2
        pixels = pixels[top : top + side, left : left + side]
        return ((pixels - SETTINGS["image_mean"]) / SETTINGS["image_std"]).transpose(2, 0, 1)
"""


def test_transformers_agrees_with_its_own_forward_pass(tmp_path):
    ran = check("transformers", "--model=qwen2_5_vl", "--model=qwen2_audio", *OPS, cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert set(ran.with_verdict("known")) == {"generate.same-with-speculation"}
    assert {
        *(f"{kind}_values.matches-reference" for kind in ("image", "video", "audio")),
        *("prompt_ids.matches-reference", "generate.same-in-a-batch", "generate.finds-the-beams"),
    } <= set(ran.with_verdict("pass"))


def test_wrong_pixels_are_drawn_and_the_case_replays(tmp_path):
    port = write_port(tmp_path, BILINEAR)
    ran = check(port, "--model=llava", "--clause=image_values.matches-reference", cwd=tmp_path)
    assert ran.code == 1, ran.text
    failure = ran.row("image_values.matches-reference")["failure"]
    assert "grey levels" in failure["message"]
    assert portproof("report", ran.out, "--out", "site", cwd=tmp_path).code == 0
    assert failure["images"]["difference"] in (tmp_path / "site" / "index.html").read_text()
    saved = ran.out / failure["case_file"]
    assert json.loads(saved.read_text())["arguments"]["path"].startswith("media/")
    write_port(tmp_path, BILINEAR.replace("BILINEAR", "BICUBIC"))
    assert portproof("replay", saved, cwd=tmp_path).code == 0


def test_an_export_holds_the_checkpoint_the_media_and_the_answers(tmp_path):
    ops = ["--op=generate", "--op=image_values"]
    ran = portproof("export", "--model=qwen2_vl", *ops, "--out=cases", cwd=tmp_path)
    assert ran.code == 0, ran.text
    folder = tmp_path / "cases" / "qwen2_vl"
    assert (folder / "checkpoint" / "model.safetensors").is_file()
    picture, *_ = json.loads((folder / "image_values.json").read_text())["cases"]
    assert (folder / picture["arguments"]["path"]).read_bytes().startswith(b"\x89PNG")
    values = load_file(folder / "image_values.safetensors")[picture["expected"]["tensor"]]
    assert values.shape == (8 * 12, 3 * 2 * 14 * 14)
    text, *_ = json.loads((folder / "generate.json").read_text())["cases"]
    ((ids, logprobs),) = text["expected"]
    assert len(ids) == logprobs["shape"][0] == text["arguments"]["new_tokens"]
    assert text["bounds"] == 2**-11


def test_a_new_port_has_each_op_and_a_models_golden_ops_are_checked_with_it(tmp_path):
    ran = portproof("new", "port.py", "--model=qwen2_vl", cwd=tmp_path)
    assert ran.code == 0, ran.text
    script = "from port import generate, image_tokens, image_values, prompt_ids, video_values"
    assert run([sys.executable, "-c", script], tmp_path).code == 0
    wrong = (
        "def qwen_video_frames(**arguments): return []\ndef image_tokens(height, width): return 1"
    )
    ran = check(write_port(tmp_path, wrong, "wrong.py"), "--model=qwen2_vl", cwd=tmp_path)
    assert any(clause.startswith("qwen_video_frames.") for clause in ran.with_verdict("fail"))


def test_a_request_that_the_references_model_raises_on_blames_no_backend(tmp_path):
    """GLM-4V's processor takes a video beside a picture, and its forward pass then raises."""
    clause = "--clause=generate.matches-reference"
    ran = check("transformers", "--model=glm4v", clause, "--device=cpu", cwd=tmp_path)
    row = ran.row("matches-reference")
    assert (ran.code, row["verdict"]) == (0, "pass"), ran.text
    assert any("do not match" in note for note in row["notes"])
