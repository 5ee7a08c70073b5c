"""As a vLLM maintainer runs it: in their own environment, with nothing else and no downloads."""

import os
import sys
from contextlib import contextmanager

import pytest
from helpers import ROOT, Ran, run

pytestmark = pytest.mark.upstream

RELEASE = "0.36.0"
OP = "llava_next_image_tokens"


@pytest.fixture(scope="module")
def environment(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain-vllm")
    portproof = os.environ.get("TOX_PACKAGE", ROOT)
    for step in (
        ["venv", "--python", sys.executable, folder],
        ["pip", "install", "--python", folder / "bin" / "python", f"vllm=={RELEASE}", portproof],
    ):
        done = run([sys.executable, "-m", "uv", *step], folder)
        assert done.code == 0, done.text
    return folder


def check(environment, folder, *options):
    """With empty caches, which must stay empty of environments and models."""
    caches = {"PORTPROOF_CACHE": folder / "environments", "HF_HOME": folder / "hub"}
    command = [environment / "bin" / "portproof", "check", "vllm", "--out", folder / "out"]
    variables = {"UV_OFFLINE": "1", **{name: str(path) for name, path in caches.items()}}
    done = run([*command, "--device", "cpu", *options], folder, variables)
    assert [path for cache in caches.values() for path in cache.rglob("*")] == []
    return Ran(done.code, done.text, folder / "out")


@contextmanager
def edited(environment, old, new):
    """The installed file is a hard link into uv's cache, so it is replaced, never written to."""
    (path,) = environment.glob("lib/*/site-packages/vllm/model_executor/models/llava_next.py")
    source = path.read_text()
    assert old in source
    kept = path.rename(path.with_suffix(".kept"))
    try:
        path.write_text(source.replace(old, new))
        yield
    finally:
        kept.replace(path)


def test_it_passes(environment, tmp_path):
    ran = check(environment, tmp_path)
    assert ran.code == 0, ran.text
    (backend,) = ran.results["backends"]
    assert backend["environment"] == "current"
    assert backend["packages"]["vllm"]["version"] == RELEASE
    assert {row["package"] for row in ran.rows if row["cases"]} == {"vllm"}
    assert ran.row(f"{OP}.every-size", entry="estimator")["verdict"] == "pass"


def test_a_planted_rounding_bug_exits_1(environment, tmp_path):
    with edited(environment, ", 7)", ", 17)"):
        ran = check(environment, tmp_path, "--op", OP, "--no-tagged")
    assert ran.code == 1, ran.text
    assert ran.row("every-size", entry="estimator")["verdict"] == "fail"
    assert ran.row("every-size", entry="encoder")["verdict"] == "pass"


def test_a_renamed_symbol_is_an_error_that_names_it(environment, tmp_path):
    with edited(environment, "_merge_image_patch_embeddings", "_pack_tiles"):
        ran = check(environment, tmp_path, "--op", OP)
    assert ran.code == 3, ran.text
    row = ran.row("matches-reference", entry="encoder")
    assert row["verdict"] == "error"
    assert "_merge_image_patch_embeddings" in row["message"]
