"""A worker imports for `--model` while the reference starts, and that changes no answer."""

import pytest
from verdicts.miniatures import SPANS, port

from portproof.adapters.process.protocol.messages import Key
from portproof.adapters.signals import CannotCheck
from portproof.conformance.verdicts.options import Options

KEY = Key("chunk_spans", "default")
IMPORTING = """
from portproof.adapters.backend import bundled
EXTENDS = "numpy"
bundled("numpy").model_imports = ["slow"]
"""


def session_importing(folder, source):
    (folder / "slow.py").write_text(f"open({str(folder / 'imported')!r}, 'w')\n{source}")
    return Options().session(str(port(folder, IMPORTING + SPANS)))


@pytest.mark.parametrize("source", ["print('x' * 10**6)", "raise ImportError('broken')"])
def test_the_next_call_gets_its_own_answer(tmp_path, source):
    with session_importing(tmp_path, source) as session:
        session.start()
        session.expect_models()
        answer = session.call(KEY, {"num_samples": 5, "chunk_samples": 3, "min_tail_samples": 0})
    assert list(map(list, answer.value)) == [[0, 3], [3, 5]]
    assert (tmp_path / "imported").exists()


def test_a_crash_in_an_import_is_not_blamed_on_an_op(tmp_path):
    with session_importing(tmp_path, "import os; os.abort()") as session:
        session.start()
        session.expect_models()
        with pytest.raises(CannotCheck, match=r"did not load.*SIGABRT"):
            session.load(KEY)
