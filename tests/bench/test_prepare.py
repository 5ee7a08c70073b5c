"""`portproof prepare`, and carrying what it built to a runner that can download nothing."""

import shutil

import pytest
from helpers import portproof, run, write_port


@pytest.mark.package
def test_a_prepared_cache_serves_with_no_network(tmp_path):
    cache = tmp_path / "cache"
    variables = {"PORTPROOF_CACHE": str(cache)}
    ran = portproof("prepare", "openvino==2026.5.1", cwd=tmp_path, env=variables)
    assert (ran.code, f"Another machine needs {cache}" in ran.text) == (0, True), ran.text
    shutil.make_archive(tmp_path / "carried", "tar", cache)
    shutil.rmtree(cache)
    variables |= {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
    check = "check", "openvino==2026.5.1", "--clause=matches-reference", "--jobs=1"
    assert portproof(*check, cwd=tmp_path, env=variables).code == 3
    shutil.rmtree(cache)
    cache.mkdir()
    run(["tar", "-C", cache, "-xf", tmp_path / "carried.tar"], tmp_path)
    ran = portproof(*check, cwd=tmp_path, env=variables)
    assert ran.code == 0, ran.text


def test_every_backend_is_tried_and_one_that_is_not_ready_exits_3(tmp_path):
    write_port(tmp_path, "import not_installed")
    ran = portproof("prepare", "port.py", "numpy", cwd=tmp_path)
    assert ran.code == 3
    assert "port.py: not ready: ModuleNotFoundError" in ran.text
    assert "functions loaded in the current environment" in ran.text
    assert "Ready" not in ran.text
