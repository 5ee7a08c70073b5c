"""With `--model`, a wrong count or a broken backend never exits 0, and a right one passes."""

import json

import pytest
from helpers import check, write_port

pytestmark = pytest.mark.upstream

FIXED_CASES = ("--clause", "matches-processor", "--no-shrink")
#: With no splitting, an image of Idefics 3 takes the processor's `image_seq_len`.
SMOL = {"do_image_splitting": False, "max_image_size": {"longest_edge": 512}}


def write_model(folder, model_type, **files):
    folder.mkdir(parents=True)
    for name, contents in {"config": {"model_type": model_type}, **files}.items():
        (folder / f"{name}.json").write_text(json.dumps(contents))
    return folder


@pytest.fixture(scope="module")
def sixty_four(tmp_path_factory):
    """A port that always answers 64, on models that are named in every way."""
    root = tmp_path_factory.mktemp("models")
    given = {"whole": {"image_seq_len": 64}, "other": {"image_seq_len": 81}, "silent": {}}
    for name, processor in given.items():
        write_model(root / name, "idefics3", preprocessor_config=SMOL, processor_config=processor)
    write_model(root / "lacking", "idefics3", preprocessor_config=SMOL)
    write_model(root / "bare", "qwen2_vl", processor_config={})
    cached = root / "hub" / "models--org--name"
    files = {"preprocessor_config": SMOL, "processor_config": given["whole"]}
    write_model(cached / "snapshots" / ("0" * 40), "idefics3", **files)
    (cached / "refs").mkdir()
    (cached / "refs" / "main").write_text("0" * 40)
    names = [*given, "lacking", "bare", "org/name", "gemma3", "gemma4"]
    port = write_port(root, "def image_tokens(height, width): return 64")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(root / "hub")}
    models = (f"--model={name}" for name in names)
    return check(port, *models, "--op=image_tokens", *FIXED_CASES, cwd=root, env=offline)


@pytest.mark.parametrize(
    ("model", "verdict", "settings"),
    [
        ("whole", "pass", "published"),
        ("org/name", "pass", "published"),
        ("other", "fail", "published"),
        ("gemma3", "fail", "defaults"),
        ("gemma4", "fail", "defaults"),
        ("silent", "error", "defaults"),
        ("lacking", "error", "defaults"),
        ("bare", "error", "defaults"),
    ],
)
def test_a_wrong_count_fails_unless_a_setting_was_guessed(sixty_four, model, verdict, settings):
    row = sixty_four.row("matches-processor", model=model)
    assert (row["verdict"], row["settings"]) == (verdict, settings), sixty_four.text


def test_the_run_names_the_guess_and_the_count(sixty_four):
    assert "image_seq_len = 169, which no processor_config.json gives" in sixty_four.text
    assert "every image setting, for want of a preprocessor_config.json" in sixty_four.text
    assert "expected  169" in sixty_four.text


def test_only_qwen3_omni_may_pad_a_partial_hop_and_only_if_it_always_does(tmp_path):
    source = """
        from portproof.reference.qwen3_audio_tokens import qwen3_audio_tokens as count

        LEAST = {}

        def use_model(model):
            LEAST["samples"] = model.settings["audio"].get("min_length", 0)

        def audio_tokens(num_samples):
            return count(max(num_samples, LEAST["samples"]))

        def audio_tokens__pads(num_samples):
            return audio_tokens(num_samples + -num_samples % 160)

        def audio_tokens__once(num_samples):
            return 8 if num_samples == 8961 else audio_tokens(num_samples)
    """
    (tmp_path / "clips.csv").write_text("num_samples\n8961\n16001\n")
    models = ("--model=qwen3_asr", "--model=qwen3_omni_moe", "--op=audio_tokens")
    ran = check(write_port(tmp_path, source), *models, "--inputs=clips.csv", cwd=tmp_path)
    assert {(row["model"], row["entry"]) for row in ran.rows if row["verdict"] == "pass"} == {
        ("qwen3_asr", "default"),
        ("qwen3_omni_moe", "default"),
        ("qwen3_omni_moe", "pads"),
    }, ran.text
    assert len(ran.with_verdict("fail")) == 3


def test_a_vllm_that_raises_on_every_video_does_not_just_lack_the_op(tmp_path):
    source = """
        from portproof.reference.whisper_frames import whisper_frames
        from vllm.model_executor.models.qwen2_vl import Qwen2VLMultiModalProcessor as Processor

        EXTENDS = "vllm"

        def _raise(*arguments, **options):
            raise IndexError("planted")

        Processor._get_prompt_updates = _raise
    """
    only = ("--model=qwen2_vl", "--op=video_tokens", *FIXED_CASES)
    ran = check(write_port(tmp_path, source), *only, cwd=tmp_path)
    assert ran.code == 3, ran.text
    assert "IndexError: planted" in ran.row("matches-processor", entry="processor")["message"]
