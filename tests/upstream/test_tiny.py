"""Tiny checkpoints, written by the pinned transformers."""

import json
import shutil
from pathlib import Path

import pytest
from helpers import portproof

from portproof.adapters.signals import CannotCheck, NotOffered
from portproof.conformance.models.chosen import Models
from portproof.conformance.verdicts.options import Options

pytestmark = pytest.mark.upstream


@pytest.fixture(scope="module")
def models():
    with Models(Options()) as library:
        yield library


@pytest.fixture
def users(models, tmp_path):
    """Makes a folder as a user has one, with a tokenizer and these changes to its JSON files."""

    def folder(family, file, change):
        made = shutil.copytree(models.get(family).tiny().folder, tmp_path / "mine")
        (made / "portproof-tiny.json").unlink()
        (made / "model.safetensors").unlink()
        change(contents := json.loads((made / file).read_text()))
        (made / file).write_text(json.dumps(contents))
        return models.get(str(made))

    return folder


def weights(made):
    return Path(made.folder, "model.safetensors").read_bytes()


def test_a_folder_keeps_its_settings_and_its_seed_decides_the_weights(models, users):
    mine = users(
        "qwen2_5_vl",
        "processor_config.json",
        lambda saved: saved["image_processor"]["size"].update(longest_edge=50_000),
    )
    made, family = mine.tiny(), models.get("qwen2_5_vl").tiny()
    assert made.settings["image"]["size"]["longest_edge"] == 50_000
    assert (made.modalities, made.placeholder_ids) == (["image", "video"], family.placeholder_ids)
    assert weights(made) == weights(family) != weights(mine.tiny(seed=1))


def test_a_token_id_that_is_off_by_one_is_named(users):
    def spoil(config):
        config["image_token_id"] += 1

    with pytest.raises(CannotCheck, match=r"image_token_id is \d+ .* has <image> at \d+"):
        users("smolvlm", "config.json", spoil).tiny()


def test_a_checkpoint_that_ignores_its_image_is_an_error(users):
    blind = users(
        "llava",
        "processor_config.json",
        lambda saved: saved["image_processor"].update(rescale_factor=1e-12),
    )
    with pytest.raises(CannotCheck, match="does not depend on its image"):
        blind.tiny()


def test_a_declared_family_says_why(models):
    with pytest.raises(NotOffered, match="diffusion"):
        models.get("diffusion_gemma").tiny()


def test_the_command_writes_what_checks_use_and_overwrites_nothing(models, tmp_path):
    assert portproof("tiny", "llava", "--out", "tiny", cwd=tmp_path).code == 0
    written = models.get(str(tmp_path / "tiny")).tiny()
    assert written.folder == str(tmp_path / "tiny")
    assert weights(written) == weights(models.get("llava").tiny())
    again = portproof("tiny", "gemma3", "--out", "tiny", cwd=tmp_path)
    assert again.code == 2 and "already" in again.text
