"""A folder that cannot be a model's is refused with the cause, before any worker starts."""

import importlib.metadata
import json

import pytest

from portproof.adapters.transformers import DEFAULT_VERSION
from portproof.conformance.errors import UsageError
from portproof.conformance.models import naming, publisher

CONFIG = '{"model_type": "qwen2_vl"}'


def known():
    return ["qwen2_vl", "blip-2"]


def find(text, remote_code=False):
    named = naming.resolve(str(text), known, fetch=None)
    return naming.load(named, known, remote_code), named.target


@pytest.mark.parametrize(
    ("config", "preprocessor", "said"),
    [
        (None, "{}", "the folder has no config.json"),
        (CONFIG, None, "has no preprocessor_config.json"),
        ("{", "{}", "config.json is not valid JSON"),
        (CONFIG, "[]", "preprocessor_config.json must hold an object"),
        ("{}", "{}", "has no model_type"),
        ('{"model_type": "qwen2_vll"}', "{}", "no model_type 'qwen2_vll'; did you mean qwen2_vl"),
        ('{"model_type": "mine", "auto_map": {}}', "{}", "--trust-remote-code"),
    ],
)
def test_a_bad_folder(tmp_path, config, preprocessor, said):
    for name, text in {"config.json": config, "preprocessor_config.json": preprocessor}.items():
        if text is not None:
            (tmp_path / name).write_text(text)
    with pytest.raises(UsageError, match=said):
        find(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_folders_files_are_read_however_they_were_saved(tmp_path, encoding):
    (tmp_path / "config.json").write_text(CONFIG, encoding)
    (tmp_path / "preprocessor_config.json").write_text(json.dumps({"max_pixels": 9}), encoding)
    model, target = find(tmp_path)
    assert (model.model_type, target) == ("qwen2_vl", str(tmp_path))
    assert model.files["preprocessor_config.json"] == {"max_pixels": 9}


def test_a_model_type_may_be_spelt_as_the_model_is():
    model, _ = find("Qwen2-VL")
    assert model.name == "qwen2_vl"
    assert model.files["preprocessor_config.json"]["max_pixels"] == 12_845_056
    assert find("blip2")[0].files == {}


@pytest.mark.parametrize("text", ["qwen9", "./no/such/folder", "a/b/c", ""])
def test_what_names_nothing(text, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UsageError, match="--model"):
        find(text)


def test_an_adapters_folder_stands_for_its_base(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "blip2").mkdir()
    (tmp_path / "blip2/adapter_config.json").write_text('{"base_model_name_or_path": "base"}')
    with pytest.raises(UsageError, match="name the model that it adapts, since base is neither"):
        find("blip2")
    (tmp_path / "base").mkdir()
    (tmp_path / "base/config.json").write_text('{"model_type": "llava"}')
    named = naming.resolve("blip2", list, None)
    assert (named.model_type, named.target) == ("llava", str(tmp_path / "base"))


def test_each_published_setting_says_where_it_came_from():
    for table in naming.published().values():
        assert table["checkpoint"] and table["source"] and table["modalities"]
        files = {f"{name}.json" for name in table} & set(naming.FILES)
        assert len(files) == len(table) - 3


def test_the_publisher_is_the_newest_transformers_at_hand(monkeypatch):
    monkeypatch.delenv(publisher.VARIABLE, raising=False)
    assert (
        publisher.target(["transformers==4.55.0", "vllm==99"]) == f"transformers=={DEFAULT_VERSION}"
    )
    assert publisher.target(["transformers==99.1"]) == "transformers==99.1"


@pytest.mark.parametrize("lacking", [None, "torch", "torchvision", "pillow", "transformers"])
def test_the_transformers_beside_portproof_is_the_publisher_only_if_its_processors_can_run(
    monkeypatch, lacking
):
    def version(name):
        if name == lacking:
            raise importlib.metadata.PackageNotFoundError(name)
        return "99"

    monkeypatch.delenv(publisher.VARIABLE, raising=False)
    monkeypatch.setattr(importlib.metadata, "version", version)
    pinned = f"transformers=={DEFAULT_VERSION}"
    assert publisher.target(["vllm"]) == (pinned if lacking else "transformers")
