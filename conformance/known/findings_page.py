"""Writes the tables of `docs/findings.md`, and the README's count of defects."""

from __future__ import annotations

import re
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from portproof.conformance.known.catalogue import bundled
from portproof.reports.format.finding import Finding
from portproof.reports.text import listed, plural

COMMAND = "python -m portproof.conformance.known.findings_page --write"
_TABLES = re.compile(r"(?s)(<!-- Generated.*?-->\n).*(<!-- End of what is generated -->)")
#: The README's bullet that links to the page, up to the next line that is not indented.
_BULLET = re.compile(r"^- \[[^\]]*\]\(docs/findings\.md\).*\n(?:  .*\n)*", re.MULTILINE)
_NAMES = {
    "vllm": "vLLM",
    "vllm-omni": "vLLM-Omni",
    "nemo-toolkit": "NeMo",
    "moshi": "Moshi",
    "tensorrt-llm": "TensorRT-LLM",
    "sglang": "SGLang",
}


def headline(findings: Sequence[Finding]) -> tuple[str, str]:
    """The count of defects, and the rest of its sentence."""
    reachable = [finding for finding in findings if finding.harmful]
    fixed = sum(finding.fixed_in is not None for finding in reachable)
    packages = {_NAMES.get(f.package or "", f.package or "") for f in reachable}
    return plural(len(reachable), "reachable defect"), (
        f"in releases of {listed(sorted(packages, key=str.lower), 20)}: "
        f"{len(reachable) - fixed} still open, and {fixed} fixed upstream."
    )


def readme(text: str) -> str:
    """The README, with its bullet about the findings renewed."""
    count, rest = headline(bundled()[0])
    bullet = f"- [{count}](docs/findings.md) {rest} Each has a script and a workaround."
    lines = textwrap.fill(bullet, 100, subsequent_indent="  ", break_on_hyphens=False) + "\n"
    renewed, found = _BULLET.subn(lambda _: lines, text)
    if found != 1:
        raise ValueError("the README needs one bullet that starts with a link to docs/findings.md")
    return renewed


def page(text: str) -> str:
    """The page, with its tables renewed."""
    defects = [finding for finding in bundled()[0] if finding.harmful]
    lines = ["", " ".join(headline(defects))]
    for title, fixed in (("Open defects", False), ("Fixed defects", True)):
        some = [finding for finding in defects if bool(finding.fixed_in) == fixed]
        lines += ["", f"## {title}", "", *_table(some)]
    return _TABLES.sub(lambda found: "\n".join([found[1].rstrip(), *lines, "", found[2]]), text)


def _table(findings: Sequence[Finding]) -> Iterator[str]:
    """A column that is empty for all of them is left out."""
    rows = [
        {
            "Package": f.package,
            "Model": f.model,
            "Defect": f"[{f.title}](../conformance/known/findings/{f.id})",
            "Everyday inputs": f.common and f"{len(f.common_reached)} of {f.common_tried}",
            "Fixed in": f.fixed_in,
        }
        for f in findings
    ]
    names = [name for row in rows[:1] for name in row if any(other[name] for other in rows)]
    yield from (_row(names), "|" + "---|" * len(names)) if rows else ("None.",)
    yield from (_row([row[name] for name in names]) for row in rows)


def _row(cells: Sequence[str | None]) -> str:
    return "| " + " | ".join((cell or "").replace("|", "\\|") for cell in cells) + " |"


if __name__ == "__main__":
    if sys.argv[1:] != ["--write"]:
        sys.exit(f"Run it in a checkout, as {COMMAND}")
    for path, renew in ((Path("README.md"), readme), (Path("docs/findings.md"), page)):
        path.write_text(renew(path.read_text("utf-8")), "utf-8")
