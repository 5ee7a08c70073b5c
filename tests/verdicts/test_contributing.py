"""CONTRIBUTING.md's op and backend, added to a copy of the package."""

import re
import shutil

from helpers import ROOT, check

import portproof


def test_the_op_and_the_backend_work_as_the_guide_says(tmp_path):
    copy = shutil.copytree(portproof.__path__[0], tmp_path / "site" / "portproof")
    guide = (ROOT / "CONTRIBUTING.md").read_text()
    files = re.findall(
        r"^`([\w/]+\.py)`[^\n]*(?:\n[^\n]+)*\n\n```python\n(.*?)```", guide, re.M | re.S
    )
    assert len(files) == 4
    for name, source in files:
        (copy / name).write_text(source)
    ran = check("stdlib", "--op", "pad_to_hop", cwd=tmp_path, env={"PYTHONPATH": str(copy.parent)})
    assert ran.with_verdict("fail") == ["pad_to_hop.refuses-bad-hop"], ran.text
    assert ran.with_verdict("unsupported") == ["pad_to_hop.result-outlives-the-next-call"]
    assert len(ran.with_verdict("pass")) == len(ran.rows) - 2
