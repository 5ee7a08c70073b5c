"""The recipes of docs/ci.md, as far as they can run without their servers."""

import os
import re
import sys
from pathlib import Path

import helpers
from report_samples import CORRECT_PORT

PAGE = (helpers.ROOT / "docs/ci.md").read_text()


def test_jenkins_does_not_publish_the_last_builds_report(tmp_path):
    steps = re.findall(r"^ +sh '(.*)'$", PAGE, re.MULTILINE)
    (published,) = re.findall(r"junit '(.*)'", PAGE)
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def build(flags):
        for step in steps:
            step = re.sub(r"check \S+ --device cuda", f"check port.py {flags}", step)
            helpers.run(["sh", "-c", step], tmp_path, path)

    helpers.write_port(tmp_path, CORRECT_PORT)
    build("--op=chunk_spans --clause=matches-reference")
    assert "<testcase" in (tmp_path / published).read_text()
    build("--no-such-flag")
    assert not (tmp_path / published).exists()


def test_git_may_read_the_checkout_in_a_container():
    workflow = (helpers.ROOT / ".github/workflows/cpu.yml").read_text()
    assert workflow.index("safe.directory") < workflow.index("run: .ci/run")
