"""The C example, and the ports that the manual shows."""

import re

import pytest
from helpers import ROOT, check

PORTS = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "ports.md").read_text(), re.DOTALL)


def test_the_c_library_passes(tmp_path):
    ran = check(ROOT / "examples" / "c_library" / "port.py", cwd=tmp_path)
    assert ran.code == 0, ran.text
    assert {id.partition(".")[0] for id in ran.with_verdict("pass")} == {
        "chunk_spans",
        "backtrack_beams",
    }


@pytest.mark.parametrize("source", PORTS, ids=range(len(PORTS)))
def test_a_port_in_the_manual_passes(tmp_path, source):
    (tmp_path / "port.py").write_text(source)
    ops = [
        f"--op={op}" for op in re.findall(r"def (?:prepare_)?([a-z]+_[a-z]+)(?:__\w+)?\(", source)
    ]
    ran = check("port.py", *ops, "--strict", cwd=tmp_path)
    assert ran.code == 0, ran.text
