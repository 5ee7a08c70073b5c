import sys
import textwrap

import pytest

from portproof.adapters.tensorrt_llm import _importing


@pytest.fixture
def imported(tmp_path, monkeypatch):
    """Writes a small tree of the test's own, and imports it in this process as `--source` does."""
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.setenv("TRT_LLM_NO_LIB_INIT", "")

    def load(files):
        for name, text in {
            "__init__.py": "",
            "version.py": "__version__ = '1.0.0'",
            **files,
        }.items():
            (path := tmp_path / "tensorrt_llm" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text))
        _importing.load(tmp_path / "tensorrt_llm")
        return sys.modules["tensorrt_llm"]

    yield load
    for name in [name for name in sys.modules if name.partition(".")[0] == "tensorrt_llm"]:
        del sys.modules[name]
