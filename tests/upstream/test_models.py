"""`--model`, with the publisher's real processors and a handful of families."""

import json

import pytest
from helpers import check, portproof, write_port

from portproof.conformance.models import naming
from portproof.conformance.models.chosen import Models
from portproof.conformance.models.standard import Processor
from portproof.conformance.verdicts.options import Options
from portproof.reference.gemma3_image_tokens import gemma3_image_tokens
from portproof.reference.llava_next_image_tokens import llava_next_image_tokens
from portproof.reference.llava_onevision_image_tokens import llava_onevision_image_tokens
from portproof.reference.phi4_audio_tokens import phi4_audio_tokens
from portproof.reference.qwen2_audio_tokens import qwen2_audio_tokens
from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens
from portproof.reference.whisper_frames import ENCODER_ROWS

pytestmark = pytest.mark.upstream

PORT = """
import math

MOST = []

def use_model(model):
    MOST[:] = [model.settings["image"]["size"]["longest_edge"]]

def _count(height, width, most, nearest=round):
    if max(height, width) / min(height, width) > 200:
        raise ValueError("too thin")
    rows, columns = nearest(height / 28), nearest(width / 28)
    if rows * columns * 784 > most:
        shrink = math.sqrt(height * width / most)
        rows, columns = (max(1, math.floor(side / shrink / 28)) for side in (height, width))
    elif rows * columns * 784 < 3136:
        grow = math.sqrt(3136 / (height * width))
        rows, columns = (math.ceil(side * grow / 28) for side in (height, width))
    return rows * columns

def image_tokens(height, width):
    return _count(height, width, MOST[0])

def image_tokens__ties_up(height, width):
    return _count(height, width, MOST[0], lambda x: math.floor(x + 0.5))

def image_tokens__ignores_the_limit(height, width):
    return _count(height, width, 12845056)
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A fine-tuned Qwen2-VL's, with a limit of its own."""
    made = tmp_path_factory.mktemp("qwen") / "tuned"
    made.mkdir()
    (made / "config.json").write_text(json.dumps({"model_type": "qwen2_vl"}))
    settings = {"min_pixels": 3136, "max_pixels": 602_112, "patch_size": 14, "merge_size": 2}
    (made / "preprocessor_config.json").write_text(json.dumps(settings))
    return made


def test_a_port_is_judged_by_the_folders_own_settings(folder):
    port = write_port(folder.parent, PORT)
    ran = check(port, "--model", "tuned", "--op", "image_tokens", cwd=folder.parent)
    assert ran.code == 1, ran.text
    for clause in ("matches-processor", "every-edge", "every-size"):
        right = ran.row(clause, entry="default")
        assert (right["verdict"], right["model"], right["settings"]) == (
            "pass",
            "tuned",
            "published",
        )
        assert ran.row(clause, entry="ties_up")["verdict"] == "fail"
        assert ran.row(clause, entry="ignores_the_limit")["verdict"] == "fail"
    assert ran.row("every-size", entry="default")["cases"] > 10_000
    assert ran.row("within-maximum", entry="default")["verdict"] == "unsupported"


def test_export_writes_the_processors_counts(folder):
    out = folder.parent / "cases"
    ran = portproof(
        "export", "--model", folder, "--op", "image_tokens", "--out", out, cwd=out.parent
    )
    assert ran.code == 0, ran.text
    document = json.loads((out / "tuned" / "image_tokens.json").read_text())
    assert (document["model_type"], document["settings"]) == ("qwen2_vl", "published")
    counts = {tuple(case["arguments"].values()): case["expected"] for case in document["cases"]}
    assert (counts[480, 640], counts[3024, 4032]) == (391, 768)
    assert (2, 2000) not in counts  # The processor refuses it.


@pytest.fixture(scope="module")
def models():
    with Models(Options()) as made:
        yield made


@pytest.mark.parametrize(
    ("model", "op", "options", "golden", "least"),
    [
        ("llava_next", "image_tokens", {}, llava_next_image_tokens, 1),
        ("llava_onevision", "image_tokens", {}, llava_onevision_image_tokens, 1),
        (
            "gemma3",
            "image_tokens",
            {"do_pan_and_scan": True},
            lambda *size: gemma3_image_tokens([size], True)[0],
            1,
        ),
        ("qwen2_audio", "audio_tokens", {}, qwen2_audio_tokens, 321),
        ("qwen3_omni_moe", "audio_tokens", {}, qwen3_audio_tokens, 201),
        ("phi4_multimodal", "audio_tokens", {}, phi4_audio_tokens, 400),
        ("whisper", "audio_tokens", {}, lambda samples: ENCODER_ROWS, 1),
    ],
)
def test_the_golden_references_agree_with_the_processors(models, model, op, options, golden, least):
    chosen, modality = models.get(model), op.removesuffix("_tokens")
    standard = Processor(modality, chosen.publisher, chosen.spec, chosen.require(modality))
    inputs = standard.inputs("quick")
    sizes = [size for size in [*inputs.fixed, *inputs.edges[::12]] if min(size) >= least]
    assert len(sizes) > 15
    assert [standard.outcome(s, options).tokens for s in sizes] == [golden(*s) for s in sizes]
    assert standard.outcome(sizes[1], options, real=True).tokens == golden(*sizes[1])


def test_a_family_that_cannot_be_built_says_why(models):
    assert "replaces no placeholder" in str(
        models.get("mllama").ops["image_tokens"].subject.obstacle
    )


def test_the_bundled_model_types_are_those_of_the_pinned_transformers(models):
    known = models.get("whisper").publisher.ask("known")
    assert naming.pinned_types() == sorted(known), "put these in model_types.txt"


def test_transformers_estimates_placeholders_and_encoders(tmp_path):
    ran = check(
        "transformers",
        "--model=video_llava",
        "--model=idefics2",
        "--op=image_tokens",
        "--op=video_tokens",
        cwd=tmp_path,
    )
    assert ran.code == 0, ran.text
    compared = {
        (row["model"], row["op"], row["entry"])
        for row in ran.rows
        if row["clause"].endswith("matches-processor") and row["cases"] > 10
    }
    assert len(compared) == 9
    split = ran.row("follows-options", model="idefics2", entry="estimator")
    assert (split["verdict"], split["failure"]["actual"]) == ("known", "320")


def test_vllm_placeholders_and_maxima(tmp_path):
    names = ["lfm2_vl", "internvl", "qwen3_asr"]
    clauses = ["--clause", "matches-processor", "--clause", "within-maximum"]
    ops = ["--op", "image_tokens", "--op", "audio_tokens"]
    ran = check("vllm", *(f"--model={name}" for name in names), *clauses, *ops, cwd=tmp_path)
    assert ran.code == 0, ran.text
    known = {
        (row["model"], row["entry"], row["clause"].partition(".")[2])
        for row in ran.rows
        if row["verdict"] == "known"
    }
    assert known >= {
        ("lfm2_vl", "processor", "within-maximum"),
        ("internvl", "estimator", "matches-processor"),
        ("internvl", "processor", "within-maximum"),
        ("qwen3_asr", "processor", "within-maximum"),
    }
    assert ran.row("matches-processor", model="lfm2_vl", entry="processor")["verdict"] == "pass"


def test_the_texts_rows_are_not_taken_for_the_encoders(tmp_path):
    """A clip of 560 samples has one token, and Qwen2-Audio merges that in another way."""
    ran = check(
        "transformers", "--model", "qwen2_audio", "--clause=matches-processor", cwd=tmp_path
    )
    assert ran.row("matches-processor", entry="encoder")["verdict"] == "pass", ran.text
