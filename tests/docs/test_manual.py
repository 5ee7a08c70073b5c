"""The manual's links lead somewhere, and its commands are real."""

import os
import re
import sys
from pathlib import Path

import helpers
import pytest
from helpers import ROOT

from portproof.conformance import cli

PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text("utf-8"), flags=re.M | re.S)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Each link within the repository, as a path and an anchor."""
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor


def commands(text):
    """The commands of the shell blocks. A here-document is one command."""
    for block in re.findall(r"^```sh\n(.*?)^```", text, re.M | re.S):
        yield from re.findall(r".*<<'END'\n(?:.*\n)*?END\n|.+\n", block.replace("\\\n", ""))


@every_page
def test_links_lead_somewhere(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    linked = {path for path, _ in links(ROOT / "README.md")}
    assert {page.resolve() for page in ROOT.glob("docs/*.md")} <= linked


@every_page
def test_commands_and_their_flags_exist(page):
    for line in commands(page.read_text("utf-8")):
        for name, rest in re.findall(r"(?:^|[ /])portproof ([a-z]+)([^#&|\n]*)", line):
            parameters = cli.group().commands[name].params
            flags = {flag for one in parameters for flag in (*one.opts, *one.secondary_opts)}
            assert set(re.findall(r" (--[a-z-]+)", re.sub("'.*?'", "", rest))) <= flags, line


def test_the_port_guide_runs_as_written(tmp_path):
    """Up to the step that needs a compiler."""
    guide = (ROOT / "docs" / "guide-port.md").read_text("utf-8").split("\n## 4. ")[0]
    path = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    printed = ""
    for line in commands(guide):
        ran = helpers.run(["sh", "-c", line], tmp_path, path)
        assert ran.code == (1 if "# exits 1" in line else 0), line + ran.text
        printed += ran.text
    (failure,) = re.findall(r"```text\n(.*?)```", guide, re.S)
    digest = re.compile(r"-[0-9a-f]{8}\.json")
    assert digest.sub("", failure) in digest.sub("", printed)
